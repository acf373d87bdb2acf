package cli

import (
	"context"
	"os"
	"runtime/debug"

	"kwhere/internal/cli/output"
	"kwhere/internal/config"
	"kwhere/internal/disk"
	"kwhere/themes"
	"kwhere/views"
)

// explorerTheme checks what the explorer needs before anything slow is started.
func (e *env) explorerTheme(settings config.Settings, instead string) (*themes.Theme, error) {
	theme, err := themes.Load(settings.Theme, settings.ThemeDir)
	if err != nil {
		return nil, usageErrorf("%w", err)
	}
	if !output.IsTerminal(e.Out) {
		return nil, usageErrorf("the explorer needs a terminal: %s", instead)
	}
	return theme, nil
}

func explore(ctx context.Context, e *env) error {
	settings, err := e.settings(ctx)
	if err != nil {
		return err
	}
	if err := disk.Check(e.flags.LogDirs); err != nil {
		return usageErrorf("%w", err)
	}
	theme, err := e.explorerTheme(settings, "in a script, use a subcommand such as 'kwhere topics'")
	if err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		// A large cluster's topology is most of the heap, and each poll replaces it: less headroom lowers the peak.
		defer debug.SetGCPercent(debug.SetGCPercent(70))
	}
	return views.Run(ctx, settings, theme, e.Out)
}
