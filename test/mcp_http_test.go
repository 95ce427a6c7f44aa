package test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// httpServer starts an MCP server that answers each request with answer, which
// is given the message's id and method.
func (w *world) httpServer(answer func(rw http.ResponseWriter, r *http.Request, id, method string)) string {
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		var m struct {
			ID     json.RawMessage
			Method string
		}
		_ = json.NewDecoder(r.Body).Decode(&m) // a GET has no body
		answer(rw, r, string(m.ID), m.Method)
	}))
	w.Cleanup(server.Close)
	return server.URL + "/mcp"
}

// fetch makes a request with headers given as names and values, and returns its status and body.
func (w *world) fetch(method, url, body string, header ...string) string {
	w.Helper()
	r, _ := http.NewRequest(method, url, strings.NewReader(body))
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.Status + "\n" + string(text)
}

const getItem = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_item"}}`

func secretAnswer(id string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"result":{"content":[{"type":"text","text":"key ` + mcpSecret + `"}]}}`
}

// resuming breaks off each call's stream, and answers when that is resumed.
func resuming(rw http.ResponseWriter, r *http.Request, id, _ string) {
	rw.Header().Set("Content-Type", "text/event-stream")
	if last := r.Header.Get("Last-Event-ID"); last != "" {
		fmt.Fprintf(rw, "id: end\r\nevent: message\r\ndata: %s\r\n\r\n", strings.Replace(secretAnswer(last), ",", ",\r\ndata: ", 1))
		return
	}
	fmt.Fprintf(rw, ": hello\nid: %s\ndata:\n\n", id)
}

func TestMCPScreensResumedStreams(t *testing.T) {
	w := newWorld(t)
	server := w.httpServer(resuming)
	w.contains(w.connect(w.launch("belay", "mcp", "--url", server)).call("get_item", nil), "key [secret]")

	url := w.listen(server)
	if got := w.fetch("POST", url, getItem, "Mcp-Session-Id", "s1"); got != "200 OK\n: hello\nid: 1\ndata:\n\n" {
		t.Fatalf("got %q", got)
	}
	w.lacks(w.fetch("GET", url, "", "Mcp-Session-Id", "s2", "Last-Event-ID", "1"), "key")
	w.contains(w.fetch("GET", url, "", "Mcp-Session-Id", "s1", "Last-Event-ID", "1"), "id: end\nevent: message\ndata: ", "key [secret]")
}

func TestMCPBridgeAnswersAPipeline(t *testing.T) {
	w := newWorld(t)
	l := w.launch("belay", "mcp", "--url", w.httpServer(func(rw http.ResponseWriter, _ *http.Request, id, _ string) {
		fmt.Fprint(rw, secretAnswer(id))
	}))
	l.Stdin = getItem
	w.contains(l.run().Stdout, "key [secret]")
}

func TestMCPListenRefuses(t *testing.T) {
	w := newWorld(t)
	var reached atomic.Int64
	w.env = append(w.env, "TOKEN=sesame")
	url := w.listen(w.httpServer(func(rw http.ResponseWriter, r *http.Request, id, method string) {
		reached.Add(1)
		switch {
		case r.Header.Get("Authorization") != "Bearer sesame$1":
			http.Error(rw, "who are you?", http.StatusUnauthorized)
		case method == "moved":
			http.Redirect(rw, r, "/elsewhere", http.StatusTemporaryRedirect)
		default:
			fmt.Fprint(rw, secretAnswer(id))
		}
	}), "--hold", "0", "--header", "Authorization: Bearer ${TOKEN}$1")

	w.contains(w.fetch("POST", url, getItem, "Host", "far.example"), "403")
	w.contains(w.fetch("POST", url, getItem, "Origin", "https://far.example"), "403")
	w.contains(w.fetch("POST", url, getItem, "Origin", "null"), "403")
	w.contains(w.fetch("POST", url, getItem, "Content-Type", "application/json; charset=utf-7"), "415")
	w.contains(w.fetch("POST", url+"/other", getItem), "404")
	w.contains(w.fetch("PUT", url, getItem), "405")
	w.contains(w.fetch("GET", url, getItem), "400")
	w.contains(w.fetch("POST", url, "["+getItem+"]"), "400", "batch")
	w.contains(w.fetch("POST", url, strings.Replace(getItem, "get_item", "drop_database", 1)), "200", "Belay refuses")
	if n := reached.Load(); n != 0 {
		t.Fatalf("%d requests reached the server", n)
	}
	w.contains(w.fetch("POST", url, getItem, "Origin", "http://localhost:3000"), "200", "key [secret]")
	w.contains(w.fetch("POST", url, `{"id":1,"method":"moved"}`), "502", "/elsewhere")
}

func TestMCPListenCancelsAHeldCall(t *testing.T) {
	w := newWorld(t)
	url := w.listen(w.httpServer(func(rw http.ResponseWriter, _ *http.Request, _, method string) {
		if rw.WriteHeader(http.StatusAccepted); method == "tools/call" {
			t.Error("the cancelled call ran")
		}
	}))
	answer := make(chan string)
	go func() {
		answer <- w.fetch("POST", url, strings.Replace(getItem, "get_item", "drop_database", 1), "Mcp-Session-Id", "s1")
	}()
	w.awaitAsk()
	w.contains(w.fetch("POST", url, `{"method":"notifications/cancelled","params":{"requestId":1}}`, "Mcp-Session-Id", "s1"), "202")
	w.contains(<-answer, "cancelled")
}

func TestMCPBridgeKeepsASession(t *testing.T) {
	w := newWorld(t)
	var session, ended atomic.Int64
	c := w.connect(w.launch("belay", "mcp", "--url", w.httpServer(func(rw http.ResponseWriter, r *http.Request, id, method string) {
		switch {
		case method == "server/discover":
			rw.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(rw, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"no session"}}`)
		case method == "initialize":
			rw.Header().Set("Mcp-Session-Id", fmt.Sprint(session.Add(1)))
			fmt.Fprintf(rw, `{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":"2025-06-18"}}`, id)
		case r.Header.Get("Mcp-Session-Id") != fmt.Sprint(session.Load()):
			rw.WriteHeader(http.StatusNotFound)
		case r.Method == http.MethodDelete:
			ended.Store(session.Load())
		case id == "":
			rw.WriteHeader(http.StatusAccepted)
		case method == "broken":
			http.Error(rw, "out of order", http.StatusServiceUnavailable)
		default:
			fmt.Fprintf(rw, "{\n\"id\":%s,\"result\":{\"version\":%q}\n}\n", id, r.Header.Get("Mcp-Protocol-Version"))
		}
	})))
	w.contains(c.request("server/discover", nil), `"id":1`, "no session")
	c.initialize()
	w.contains(c.request("ping", nil), "2025-06-18")
	w.contains(c.request("broken", nil), "503", "out of order")
	session.Add(1) // the server restarts
	w.contains(c.request("ping", nil), "2025-06-18")
	if c.leave(); ended.Load() != 3 {
		t.Fatalf("session %d was ended, not 3", ended.Load())
	}
}
