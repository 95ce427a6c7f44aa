// Package model is a language model that follows a script, for tests of real
// agent hosts. It serves the Anthropic messages, OpenAI responses, OpenAI chat
// and Gemini formats on loopback, and remembers everything that it was sent.
package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Step is one reply: a call of Tool with Input or, without a tool, Text.
type Step struct {
	Tool  string
	Input map[string]any
	Text  string
	// Context is how many tokens the model reports having read from its cache.
	Context int
}

// Say returns a step that ends the turn with text.
func Say(text string) Step { return Step{Text: text} }

// A Server plays a script. A request that offers tools gets the next step.
// Any other, such as one for a title, is answered "done", as is every request
// once the script has run out.
type Server struct {
	// URL is the server's address, without a path.
	URL string

	mu       sync.Mutex
	script   []Step
	requests []string
}

// Start returns a server with an empty script, which ends with the test.
func Start(t testing.TB) *Server {
	s := new(Server)
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.speak(messages))
	mux.Handle("POST /v1/responses", s.speak(responses))
	mux.Handle("POST /v1/chat/completions", s.speak(chat))
	mux.Handle("POST /v1beta/models/{method}", s.speak(gemini))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Play adds steps to the end of the script.
func (s *Server) Play(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, steps...)
}

// Left returns how many steps have not been played.
func (s *Server) Left() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.script)
}

// Requests returns the body of each request so far, oldest first.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Heard reports whether any request held text, which must be plain enough to
// read the same inside a JSON string.
func (s *Server) Heard(text string) bool {
	return slices.ContainsFunc(s.Requests(), func(body string) bool { return strings.Contains(body, text) })
}

// next records a request, and returns its step and a new id.
func (s *Server) next(body []byte, offersTools bool) (Step, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, string(body))
	step := Say("done")
	if offersTools && len(s.script) > 0 {
		step, s.script = s.script[0], s.script[1:]
	}
	return step, fmt.Sprintf("%04d", len(s.requests))
}

func (s *Server) speak(format format) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Stream bool
			Tools  []json.RawMessage
		}
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = json.Unmarshal(body, &request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		whole, events := format(s.next(body, len(request.Tools) > 0))
		if !request.Stream && !strings.HasSuffix(r.URL.Path, ":streamGenerateContent") {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, encode(whole))
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			if name, ok := event["type"]; ok {
				fmt.Fprintf(w, "event: %s\n", name)
			}
			fmt.Fprintf(w, "data: %s\n\n", encode(event))
		}
		if strings.HasSuffix(r.URL.Path, "/completions") {
			fmt.Fprint(w, "data: [DONE]\n\n")
		}
	}
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
