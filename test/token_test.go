package test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/testenv"
)

// token makes a token for an agent, with the daemon on a free port.
func (w *world) token(agent string) remote.Issued {
	w.Helper()
	w.configure("[server]\nlisten = '127.0.0.1:0'\n")
	return query[remote.Issued](w, "token", "create", agent)
}

// trustStatus returns the HTTP status with which a token's holder is told its trust.
func (w *world) trustStatus(client *http.Client, url, token string) int {
	w.Helper()
	request, _ := http.NewRequest(http.MethodGet, url+"/v1/trust", nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	if err != nil {
		w.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode
}

func TestTokens(t *testing.T) {
	w := newWorld(t)
	if port := query[remote.StatusReport](w, "status").Daemon.Port; port != (remote.Port{}) {
		t.Fatalf("nothing needs a port, but the daemon has %+v", port)
	}
	first := w.token("bot")
	second := strings.TrimSpace(w.belay("token", "create", "bot"))
	w.belay("shutdown")
	url := query[remote.StatusReport](w, "status").Daemon.URL
	statuses := func() string {
		return fmt.Sprint(w.trustStatus(http.DefaultClient, url, first.Token), w.trustStatus(http.DefaultClient, url, second))
	}
	w.contains(statuses(), "200 200")
	w.contains(w.belay("token", "list"), first.ID, "bot")
	w.belay("token", "revoke", first.ID)
	w.contains(statuses(), "401 200")
	w.belay("token", "revoke", "bot")
	w.contains(statuses(), "401 401")

	w.fails(1, "belay token list", "token", "revoke", "bot")
	w.fails(2, "needs a name", "token", "create", " ")
	if r := w.agent("").guarded().shell("belay token create mine"); r.Status == 0 || len(query[[]gate.Credential](w, "token", "list")) > 0 {
		t.Fatalf("a guarded agent made a token: %+v", r)
	}
	files, _ := filepath.Glob(filepath.Join(w.state, "*"))
	for _, file := range files {
		if text, _ := os.ReadFile(file); bytes.Contains(text, []byte(second)) {
			t.Errorf("%s holds a token", file)
		}
	}
}

// guarded makes a first call, from which on the agent's host is guarded.
func (a *agent) guarded() *agent {
	a.bash("pass", "ls")
	return a
}

func TestBusyPortStopsNoHook(t *testing.T) {
	w := newWorld(t)
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	w.configure(fmt.Sprintf("[server]\nlisten = '%s'\n", busy.Addr()))
	w.agent("").bash("ask", "rm -rf notes")
	w.contains(w.belay("status"), "address already in use")
	w.contains(w.try("token", "create", "bot").Stderr, "Do not send it yet")
	busy.Close()
	w.await("the daemon takes the port", func() bool { return query[remote.StatusReport](w, "status").Daemon.URL != "" })
}

func TestListeningBeyondLoopbackNeedsTLS(t *testing.T) {
	w := newWorld(t)
	for text, want := range map[string]string{
		"\n[server]\nlisten = '0.0.0.0:18790'":    "config.toml:3: server.listen: ",
		"[server]\nlisten = ':18790'":             "needs TLS",
		"[server]\nlisten = '18790'":              "not a host and a port",
		"[server]\ntls_cert = '/etc/belay/c.pem'": "config.toml:1: server.tls_key: ",
	} {
		w.configure(text)
		w.fails(1, want, "status")
	}

	lender := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer lender.Close()
	cert, key := pemOf(t, lender.TLS.Certificates[0])
	testenv.Write(t, w.home, map[string]string{"cert.pem": cert, "key.pem": key})
	w.configure(fmt.Sprintf("[server]\nlisten = '127.0.0.1:0'\ntls_cert = '%[1]s/cert.pem'\ntls_key = '%[1]s/key.pem'\n", w.home))
	token := query[remote.Issued](w, "token", "create", "bot")
	if status := w.trustStatus(lender.Client(), token.URL, token.Token); status != http.StatusOK || !strings.HasPrefix(token.URL, "https://") {
		t.Fatalf("%s answered %d", token.URL, status)
	}
}

func pemOf(t *testing.T, pair tls.Certificate) (cert, key string) {
	der, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}
