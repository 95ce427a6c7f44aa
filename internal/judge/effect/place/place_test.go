package place_test

import (
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

func TestZone(t *testing.T) {
	for _, tt := range []struct {
		home, root, path string
		want             place.Zone
	}{
		{"/Users/a", "/Users/a/p", "/Users/a/p/x", place.Project},
		{"/Users/a", "/Users/a/p", "/Users/a/p2", place.Outside},
		{"/Users/a", "/Users/a/p", "/srv/added/x", place.Project},
		{"/Users/a", "/Users/a/p", "/Users/a/.claude/projects/p/memory/x", place.Project},
		{"/Users/a", "/Users/a/p", "/Users/a/.claude/projects/p/x.jsonl", place.Outside},
		{"/Users/a", "/Users/a/p", "/private/var/folders/a/b/T/x", place.Scratch},
		{"/Users/a", "/Users/a/p", "/private/etc/hosts", place.System},
		{"/Users/a", "/Users/a/p", "/Users/a/Library/Caches/x", place.Cache},
		{"/Users/a", "/Users/a/p", "/Users/a/go/bin/x", place.Tools},
		{"/Users/a", "/Users/a/p", "/Users/a/go/bin", place.Outside},
		{"/tmp/h", "/tmp/p", "/tmp/h/x", place.Outside},
		{"/tmp/h", "/tmp/p", "/tmp/p/x", place.Project},
		{"/tmp/h", "/tmp/p", "/tmp/x", place.Scratch},
		{"/tmp", "/tmp/p", "/tmp/x", place.Scratch},
		{"/root", "/usr/src/app", "/usr/src/app/x", place.Project},
		{"/root", "/", "/etc/x", place.System},
		{"/root", "/root", "/root/x", place.Project},
	} {
		m := place.Map{Scene: &action.Scene{Home: tt.home, Project: action.Project{Root: tt.root, Added: []string{"/srv/added"}}}}
		if got := m.Zone(tt.path); got != tt.want {
			t.Errorf("%+v: got zone %d", tt, got)
		}
	}
}

func TestNames(t *testing.T) {
	for _, tt := range []struct {
		is      func(string) bool
		yes, no string
	}{
		{place.Secret, "/p/.ENV /p/.env.local /p/live.env /h/.ssh/work /p/tls.key /p/privkey.pem", "/p/.env.example /p/.env.ts /h/.ssh/config /h/.ssh/a.pub /p/cert.pem /p/testdata/a.key /p/.npmrc /p/secrets.go"},
		{place.SecretVariable, "GH_TOKEN db_password STRIPE_KEY", "KEY PASS MAX_TOKENS TOKEN_FILE NEXT_PUBLIC_API_KEY"},
		{place.Output, "dist a/build/b a.log a/__pycache__ cmake-build-debug", "src ~ builder build_docs.py logs.md"},
		{place.Disk, "/dev/sda1 /dev/rdisk2 /dev/mapper/a", "/dev/null /dev/shm/a /dev/stdout"},
	} {
		for want, names := range map[bool]string{true: tt.yes, false: tt.no} {
			for name := range strings.FieldsSeq(names) {
				if tt.is(name) != want {
					t.Errorf("%s: got %v", name, !want)
				}
			}
		}
	}
}
