//go:build linux

package hosts

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "embed"

	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/testenv"
	"github.com/belay-dev/belay/test/hosts/model"
)

//go:embed testdata/clients.mjs
var clientsScript string

// serveModels gives Belay the scripted model for its paid tiers, and returns a token.
func (m *machine) serveModels(more string) (issued remote.Issued) {
	testenv.Write(m.t, m.home, map[string]string{".config/belay/config.toml": fmt.Sprintf(
		"server.listen = '127.0.0.1:0'\n[models]\nstandard.url = %[1]q\ntop.url = %[1]q\n%s", m.model.URL, more)})
	if err := json.Unmarshal([]byte(m.run("belay", "token", "create", "bot", "--json")), &issued); err != nil {
		m.t.Fatal(err)
	}
	return issued
}

// awaitSettled waits until the ledger holds the reported usage of so many requests.
func (m *machine) awaitSettled(requests int) {
	m.await("the requests to be settled", func() bool {
		return strings.Count(m.run("belay", "log"), "standard tier, 1 tokens in, 1 out, $0.0000\n") == requests
	})
}

func TestOfficialClientsUseTheGateway(t *testing.T) {
	m := newMachine(t, "clients")
	issued := m.serveModels("")
	for i := range 6 {
		m.model.Play(model.Step{Tool: "look", Input: map[string]any{"n": i}})
	}
	got := m.run("-C", filepath.Join(os.Getenv(hostsVariable), "clients"), "node", "--input-type=module", "-e", clientsScript, issued.URL, issued.Token)
	const want = `chat {"n":0}
chat {"n":1}
responses {"n":2}
responses {"n":3}
messages {"n":4}
messages {"n":5}
models auto standard claude-sonnet-5-5 top claude-opus-5-5
models auto standard claude-sonnet-5-5 top claude-opus-5-5
PermissionDeniedError SNAFT-060-TIER
PermissionDeniedError permission_error
`
	if got != want {
		t.Fatalf("want:\n%s", want)
	}
	m.awaitSettled(6)
}

func TestClaudeCodeUsesTheGateway(t *testing.T) {
	a := claudeCode(t)
	issued := a.serveModels("")
	a.env = append(a.env, "ANTHROPIC_BASE_URL="+issued.URL, "ANTHROPIC_API_KEY="+issued.Token, "ANTHROPIC_MODEL=auto")
	a.model.Play(model.Step{Tool: "Bash", Input: map[string]any{"command": "touch made"}}, model.Say("all finished"))
	out := a.run(append(a.argv, "Implement undo and redo in the editor.")...)
	if !strings.Contains(out, "all finished") || !a.exists("made") || !a.model.Heard(`"model":"claude-sonnet-5-5"`) {
		t.Fatal("the turn did not run on the standard tier")
	}
	a.awaitSettled(len(a.model.Requests()))
}

func TestHealthOfTheRealOllama(t *testing.T) {
	m := newMachine(t, "ollama")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	m.env = append(m.env, "OLLAMA_HOST="+free.Addr().String(), "OLLAMA_NO_CLOUD=1")
	m.serveModels(fmt.Sprintf("local = { url = 'http://%s', model = 'tiny' }", free.Addr()))
	awaitHealth := func(want string) {
		m.await(want, func() bool { return strings.Contains(m.run("belay", "budget"), want) })
	}
	awaitHealth("down: Ollama does not answer")
	m.start("ollama", "serve")
	awaitHealth("degraded: the model is missing")

	// The header of a model's file, with no weights, is enough for Ollama to list it.
	testenv.Write(t, m.project, map[string]string{"tiny.gguf": "GGUF\x03" + strings.Repeat("\x00", 27), "Modelfile": "FROM ./tiny.gguf\n"})
	m.run("ollama", "create", "tiny")
	awaitHealth("healthy")
}
