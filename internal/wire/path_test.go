package wire_test

import (
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
	"github.com/belay-dev/belay/internal/wire"
)

func TestTheUsersGitComesFirstAndAProjectsLast(t *testing.T) {
	home := testenv.Dir(t)
	testenv.Write(t, home, map[string]string{".git/HEAD": "", "shop/.git/HEAD": "", "plain/a": ""})
	t.Chdir(home + "/plain")
	env := map[string]string{
		"HOME": home,
		"PATH": strings.ReplaceAll("~/shop/node_modules/.bin:bin::~/plain/bin:~/.nix-profile/bin:/usr/bin", "~", home),
	}
	const want = "~/.nix-profile/bin:/usr/bin:/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:~/shop/node_modules/.bin:~/plain/bin"
	if got := strings.ReplaceAll(wire.DaemonPath(func(name string) string { return env[name] }), home, "~"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
