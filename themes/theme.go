package themes

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// Theme paints text by its role.
type Theme struct {
	Name    string
	profile termenv.Profile
	styles  [roleCount]lipgloss.Style
	// starts holds each style's escape sequence, unselected and selected, since
	// a frame has thousands of spans and rendering a style takes microseconds.
	starts [2][roleCount]string
}

// Paint writes text in a role.
func (t *Theme) Paint(to *strings.Builder, text string, role Role, selected bool) {
	start := t.starts[0][role]
	if selected {
		start = t.starts[1][role]
	}
	to.WriteString(start)
	to.WriteString(text)
	if start != "" {
		to.WriteString("\x1b[0m")
	}
}

// WithClusterColor returns a copy whose cluster badge has that colour, as [CheckColor] takes it.
func (t *Theme) WithClusterColor(color string) *Theme {
	background, err := parseColor(color)
	if err != nil || t.Name == Monochrome {
		return t
	}
	tinted := *t
	tinted.styles[Cluster] = lipgloss.NewStyle().Bold(true).Foreground(inkOn(background)).Background(background)
	tinted.compile()
	return &tinted
}

func inkOn(background lipgloss.Color) lipgloss.Color {
	if lightness, _, _ := termenv.ConvertToRGB(termenv.TrueColor.Color(string(background))).Lab(); lightness > 0.6 {
		return "#000000"
	}
	return "#ffffff"
}

func (t *Theme) compile() {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(t.profile)
	startOf := func(style lipgloss.Style) string {
		start, _, _ := strings.Cut(style.Renderer(renderer).Render("·"), "·")
		return start
	}
	for role, style := range t.styles {
		t.starts[0][role] = startOf(style)
		t.starts[1][role] = startOf(style.Inherit(t.styles[Selected]))
	}
}
