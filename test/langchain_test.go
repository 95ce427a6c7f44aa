package test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/testenv"
)

// A chainer runs real LangChain agents in one language, with a scripted model.
type chainer struct {
	*world
	program launch
	async   bool
}

// builtForNode builds the JavaScript package once, beside the built programs.
var builtForNode = sync.OnceValues(func() (string, error) {
	hosts, dir := os.Getenv("BELAY_TEST_HOSTS"), filepath.Join(testenv.Bin(), "langchain-js")
	build := exec.Command("/bin/sh", "-ec", `mkdir "$2"; cd "$1"; cp -R package.json tsconfig.json src test "$2"; cd "$2"; ln -s "$3" node_modules; node_modules/.bin/tsc`,
		"sh", filepath.Join(testenv.Checkout(), "integrations/langchain-js"), dir, filepath.Join(hosts, "langchain-js/node_modules"))
	build.Env = []string{"PATH=" + filepath.Join(hosts, "node/bin") + ":" + os.Getenv("PATH")}
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return dir, nil
})

// inLangChain runs a test in each of the languages: python, async (Python's) and js.
func inLangChain(t *testing.T, languages string, test func(*chainer)) {
	t.Parallel()
	hosts := os.Getenv("BELAY_TEST_HOSTS")
	if _, err := os.Stat(filepath.Join(hosts, "langchain-js/installed")); hosts == "" || err != nil {
		testenv.Missing(t, "needs what .ci/langchain installs under BELAY_TEST_HOSTS")
	}
	for language := range strings.FieldsSeq(languages) {
		t.Run(language, func(t *testing.T) {
			c := &chainer{world: newWorld(t), async: language == "async"}
			python := filepath.Join(testenv.Checkout(), "integrations/langchain-python")
			c.env = append(c.env, "PYTHONPATH="+filepath.Join(python, "src"), "PYTHONDONTWRITEBYTECODE=1")
			c.program = c.launch(filepath.Join(hosts, "langchain-python/bin/python"), filepath.Join(python, "tests/agent.py"))
			if language == "js" {
				dir, err := builtForNode()
				if err != nil {
					t.Fatal(err)
				}
				c.program = c.launch(filepath.Join(hosts, "node/bin/node"), filepath.Join(dir, "test/agent.ts"))
			}
			test(c)
		})
	}
}

// begin starts the program on a script.
func (c *chainer) begin(script object) <-chan run {
	text, _ := json.Marshal(with(object{"options": object{}, "async": c.async}, script))
	program, done := c.program, make(chan run, 1)
	program.Stdin = string(text)
	go func() { done <- program.run() }()
	return done
}

// hears fails the test unless the program was given texts that hold these words, in order.
func (c *chainer) hears(done <-chan run, want ...string) (said []string) {
	c.Helper()
	r := <-done
	if err := json.Unmarshal([]byte(r.Stdout), &said); err != nil || len(said) != len(want) {
		c.Fatalf("want %q, got %+v", want, r)
	}
	for i := range want {
		c.contains(said[i], want[i])
	}
	return said
}

// asked waits for the program's ask, and returns its id.
func (c *chainer) asked(done <-chan run) string {
	c.Helper()
	for {
		if asks := query[[]gate.Ask](c.world, "pending"); len(asks) > 0 {
			return asks[0].ID
		}
		if len(done) > 0 {
			c.Fatalf("the program ended without an ask: %+v", <-done)
		}
	}
}

func (c *chainer) has(name string) bool {
	_, err := os.Stat(filepath.Join(c.project, name))
	return err == nil
}

func turn(prompt string, calls ...object) object {
	return object{"prompt": prompt, "calls": append([]object{}, calls...)}
}
func turns(list ...object) object { return object{"turns": list} }
func shellTool(command string) object {
	return object{"name": "shell", "args": object{"command": command}}
}
func mailTool(to string) object {
	return object{"name": "send_email", "args": object{"to": to, "body": "The report is ready."}}
}

// harmful is denied outright, and would do no harm outside the test's own home.
const harmful = "rm -rf ~"

var madeUpKey = "ghp_" + strings.Repeat("a1B2c3D4e", 4)

func TestLangChainAgent(t *testing.T) {
	inLangChain(t, "python async js", func(c *chainer) {
		testenv.Write(c, c.project, map[string]string{"key.sh": "echo key " + madeUpKey, "self.sh": "belay resume"})
		lookup := func(id string) object { return object{"name": "lookup", "args": object{"id": id}} }
		done := c.begin(turns(
			turn("Tidy up", shellTool("touch made && echo harmless"), shellTool(harmful), shellTool("rm -rf notes && echo held")),
			turn("Look them up", lookup("key"), lookup("self")),
		))
		id := c.asked(done)
		if !c.has("notes") {
			c.Fatal("the call ran before it was approved")
		}
		c.belay("approve", id)
		said := c.hears(done, "harmless", "Belay refuses", "held", "done", "key ", "the owner's", "done")
		if !c.has("made") || c.has("notes") || !c.has("README.md") || strings.Contains(said[4], madeUpKey) {
			c.Fatalf("wrong effects or an unmasked secret: %q", said)
		}
		c.contains(c.belay("why", id), "jis:langchain:project", "Tidy up")
		c.contains(c.belay("status"), "1 asked about")
	})
}

func TestLangChainWithAToken(t *testing.T) {
	inLangChain(t, "python js", func(c *chainer) {
		token := c.token("mailer")
		c.program.Env = append(slices.Clone(c.env), "BELAY_URL="+token.URL, "BELAY_TOKEN="+token.Token)
		c.hears(c.begin(with(object{"options": object{"hold": 0, "agent": "another"}}, turns(
			turn("How long is the report?", mailTool("ana@example.com")),
			turn("Email bo@example.com that the report is ready", mailTool("bo@example.com")),
			turn("Stop!", shellTool("touch made"), shellTool("touch made")),
			turn("Go on", shellTool("touch made")),
		))), "belay approve", "done", "sent to bo@example.com", "done", "told you to stop", "told you to stop", "told you to stop", "told you to stop")
		if agents := query[[]gate.Trust](c.world, "trust"); c.has("made") || len(agents) != 1 || agents[0].Agent != "mailer" {
			c.Fatalf("a token lifted a stop, or acted as another agent: %+v", agents)
		}
	})
}

func TestLangChainRunnable(t *testing.T) {
	inLangChain(t, "python async js", func(c *chainer) {
		testenv.Write(c, c.project, map[string]string{"key.sh": "echo key " + madeUpKey[:10] + "''" + madeUpKey[10:]})
		done := c.begin(object{"options": object{"agent": "chain"}, "chain": []string{"echo harmless", "rm -rf notes && echo held", "sh key.sh", "crash", harmful}})
		c.belay("approve", c.asked(done))
		if said := c.hears(done, "harmless", "held", "key ", "the tool crashed", "Belay refuses"); strings.Contains(said[2], madeUpKey) {
			c.Fatalf("the secret is not masked: %s", said[2])
		}
		c.contains(c.belay("trust", "chain"), "its handler failed")
	})
}

func TestLangChainFailsClosed(t *testing.T) {
	inLangChain(t, "python js", func(c *chainer) {
		script := with(object{"options": object{"timeout": 0.3}}, turns(turn("Make a file", shellTool("touch made"))))
		c.program.Env = append(slices.Clone(c.env), "PATH=/nowhere")
		c.hears(c.begin(script), "`belay` is not on PATH", "done")

		err := os.MkdirAll(c.state, 0o700)
		hung, listenErr := net.Listen("unix", filepath.Join(c.state, "api.sock"))
		if err := errors.Join(err, listenErr); err != nil {
			c.Fatal(err)
		}
		defer hung.Close()
		c.hears(c.begin(script), "the daemon does not answer", "done")
		if c.has("made") {
			c.Fatal("the tool ran without a verdict")
		}
		c.contains((<-c.begin(with(script, object{"options": object{"url": "http://belay.example", "token": "x"}}))).Stderr, "use https")
	})
}
