package cli

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestVersionFollowsTheBuildInformation(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	for _, test := range []struct{ module, commit, modified, want string }{
		{"(devel)", "", "", untagged},
		{"", "", "", untagged},
		{"v1.2.3", "", "", "1.2.3"},
		{"v1.2.3", commit, "false", "1.2.3"},
		{"v1.2.3-rc.1", commit, "false", "1.2.3-rc.1"},
		{"v1.2.3+dirty", commit, "true", untagged + "+0123456789ab.modified"},
		{"v0.0.0-20260102030405-0123456789ab", commit, "false", untagged + "+0123456789ab"},
		{"v1.2.4-0.20260102030405-0123456789ab+dirty", commit, "true", untagged + "+0123456789ab.modified"},
	} {
		info := &debug.BuildInfo{Main: debug.Module{Version: test.module}, Settings: []debug.BuildSetting{
			{Key: "vcs.revision", Value: test.commit}, {Key: "vcs.modified", Value: test.modified},
		}}
		if got := sourceOf(info).Version(); got != test.want {
			t.Errorf("%+v gives %s", test, got)
		}
	}
}

func TestVersionFlag(t *testing.T) {
	if o := run(t, "", "--version").expect(t, exitDone); !strings.HasPrefix(o.stdout, "kwhere version "+untagged) {
		t.Errorf("--version prints %q", o.stdout)
	}
}
