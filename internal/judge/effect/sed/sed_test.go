package sed_test

import (
	"fmt"
	"testing"

	"github.com/belay-dev/belay/internal/judge/effect/sed"
)

var scripts = map[string]string{
	`1,20p`:                      "[]",
	`s/we/w e/g; /where/d`:       "[]",
	`s|[|]w x|e|;y/we/ew/`:       "[]",
	`s/a\/w x/e/`:                "[]",
	`\,w x,p`:                    "[]",
	"3a\\\nwe were here\\\never": "[]",
	`:next;N;$!bnext`:            "[]",
	`s/[[:alpha:]/]e/w/`:         "[]",
	`unknown`:                    "[]",
	`/a/,$w out.txt`:             "[{write out.txt}]",
	`s/a/b/gw out.txt`:           "[{write out.txt}]",
	"$r head.txt\n1e ls -l":      "[{read head.txt} {run ls -l}]",
	`s/.*/rm &/e`:                "[{run }]",
}

func TestRead(t *testing.T) {
	for script, want := range scripts {
		if got := fmt.Sprint(sed.Read(script)); got != want {
			t.Errorf("%q: got %s, want %s", script, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for script := range scripts {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, c := range sed.Read(script) {
			if !c.Op.Valid() || len(c.Text) >= len(script) {
				t.Errorf("malformed command %+v", c)
			}
		}
	})
}
