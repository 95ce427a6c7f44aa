package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/testenv"
)

const (
	providerKey = "made-up-provider-key"
	chatPath    = "/v1/chat/completions"
	// Requests for each tier.
	easyWork     = "What is the capital of Peru?"
	middlingWork = "Implement undo and redo in the editor."
	criticalWork = "Formally verify our consensus protocol."
)

// A gateway is a world whose tiers are all served by one provider, each under
// its own path. Only output costs: $1 for 1,000 tokens.
type gateway struct {
	*world
	url, token, provider string

	mu     sync.Mutex
	tags   string
	answer http.HandlerFunc
	got    []received
}

type received struct {
	path, body string
	header     http.Header
}

// newGateway takes more settings for the [models] table.
func newGateway(t testing.TB, settings string) *gateway {
	g := &gateway{world: newWorld(t), tags: `{"models":[{"name":"small:latest"}]}`}
	g.answerWith(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"usage":{"prompt_tokens":7,"completion_tokens":250}}`)
	})
	provider := httptest.NewServer(g)
	t.Cleanup(provider.Close)
	t.Cleanup(provider.CloseClientConnections)
	g.provider = provider.URL
	testenv.Write(t, g.home, map[string]string{".config/belay/provider.key": "\uFEFF" + providerKey + "\r\n"})
	g.chmodKey(0o600)
	g.configure(strings.NewReplacer("URL", g.provider, "PAID", "key_file = 'provider.key', prices = { input = 0, output = 1000 }").Replace(`
		server.listen = '127.0.0.1:0'
		[models]
		local = { url = 'URL/local', model = 'small' }
		standard = { url = 'URL/standard', model = 'medium', formats = ['chat', 'messages'], PAID }
		top = { url = 'URL/top', model = 'large', PAID }
		` + settings))
	g.issue("bot")
	return g
}

func (g *gateway) chmodKey(mode os.FileMode) {
	if err := os.Chmod(filepath.Join(g.home, ".config/belay/provider.key"), mode); err != nil {
		g.Fatal(err)
	}
}

// issue makes the token that later requests carry.
func (g *gateway) issue(args ...string) {
	issued := query[remote.Issued](g.world, append([]string{"token", "create"}, args...)...)
	g.url, g.token = issued.URL, issued.Token
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	g.mu.Lock()
	answer, tags := g.answer, g.tags
	if r.Method == http.MethodPost {
		g.got = append(g.got, received{r.URL.RequestURI(), string(body), r.Header})
	}
	g.mu.Unlock()
	if r.URL.Path == "/local/api/tags" {
		fmt.Fprint(w, tags)
		return
	}
	answer(w, r)
}

func (g *gateway) answerWith(answer http.HandlerFunc) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.answer = answer
}

// list sets the local models, and returns what `belay budget` then says.
func (g *gateway) list(models string) string {
	g.mu.Lock()
	g.tags = `{"models":[` + models + `]}`
	g.mu.Unlock()
	return g.belay("budget")
}

// streamUntilCancelled makes the provider send one event and wait. The channel
// tells of each request that is cancelled.
func (g *gateway) streamUntilCancelled() <-chan bool {
	cancelled := make(chan bool, 1000)
	g.answerWith(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, firstEvent)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		cancelled <- true
	})
	return cancelled
}

const firstEvent = "data: {\"choices\":[]}\n\n"

// openStream returns the rest of a stream whose first event has arrived.
func (g *gateway) openStream(body string) (io.ReadCloser, error) {
	response, err := http.DefaultClient.Do(g.request(chatPath, body))
	if err != nil {
		return nil, err
	}
	event := make([]byte, len(firstEvent))
	if _, err := io.ReadFull(response.Body, event); string(event) != firstEvent {
		response.Body.Close()
		return nil, fmt.Errorf("the stream began with %q: %w", event, err)
	}
	return response.Body, nil
}

func (g *gateway) received() []received {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.got)
}

// asking returns a request that may cost $1, in which the user has said each text.
func asking(model string, texts ...string) string {
	var messages []string
	for _, text := range texts {
		messages = append(messages, fmt.Sprintf(`{"role":"user","content":%q}`, text))
	}
	return fmt.Sprintf(`{"model":%q,"max_tokens":1000,"messages":[%s]}`, model, strings.Join(messages, `,{"role":"assistant","content":"Done."},`))
}

func (g *gateway) request(path, body string) *http.Request {
	request, _ := http.NewRequestWithContext(g.Context(), http.MethodPost, g.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+g.token)
	return request
}

// do returns the reply as its status, its tier and its body, and the id of its ask.
func (g *gateway) do(request *http.Request) (reply, approval string) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error(), ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s %s", response.StatusCode, response.Header.Get("Belay-Tier"), body), response.Header.Get("Belay-Approval")
}

// expect sends a chat request whose reply must hold the parts. It returns the id of its ask.
func (g *gateway) expect(body string, parts ...string) string {
	g.Helper()
	reply, approval := g.do(g.request(chatPath, body))
	g.contains(reply, parts...)
	return approval
}

func (g *gateway) total() gate.Budget { return query[remote.BudgetReport](g.world, "budget").Total }

// settled waits until nothing is reserved, and returns what has been spent.
func (g *gateway) settled() action.Money {
	g.await("all is settled", func() bool { return g.total().Reserved == 0 })
	return g.total().Spent
}
