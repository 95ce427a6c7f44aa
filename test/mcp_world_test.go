package test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/testenv"
)

// serverArgument makes the test program play an MCP server on stdio.
const serverArgument = "play-mcp-server"

func init() {
	if len(os.Args) == 3 && os.Args[1] == serverArgument {
		playServer(os.Args[2])
		os.Exit(0)
	}
}

// playServer answers with the file in dir that the request's _meta names, or
// else the one named after its method, with $ID for the id. Without one it
// answers "done". If dir holds the file "received", it adds each line to that.
func playServer(dir string) {
	received, _ := os.OpenFile(filepath.Join(dir, "received"), os.O_APPEND|os.O_WRONLY, 0)
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		_, _ = received.Write(line)
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Meta struct{ Answer string } `json:"_meta"`
			}
		}
		if json.Unmarshal(line, &m) != nil || m.ID == nil || m.Method == "" {
			continue
		}
		if m.Method == "exit" {
			os.Exit(7)
		}
		answer, err := os.ReadFile(filepath.Join(dir, cmp.Or(m.Params.Meta.Answer, m.Method)))
		if err != nil {
			answer = []byte(result(`{"content":[{"type":"text","text":"done"}]}`))
		}
		os.Stdout.Write(append(bytes.ReplaceAll(answer, []byte("$ID"), m.ID), '\n'))
	}
}

// result returns an answer for the played server.
func result(value string) string { return `{"result":` + value + `,"jsonrpc":"2.0","id":$ID}` }

// server returns the command line of a played server with the given answers.
func (w *world) server(answers map[string]string) []string {
	w.Helper()
	self, err := os.Executable()
	if err != nil {
		w.Fatal(err)
	}
	dir := filepath.Join(w.home, "server")
	testenv.Write(w, dir, answers)
	return []string{self, serverArgument, dir}
}

// proxy starts belay mcp, with the flags, before a played server named "shop".
func (w *world) proxy(answers map[string]string, flags ...string) *client {
	w.Helper()
	w.server(map[string]string{"received": ""})
	args := append(append([]string{"mcp", "--name", "shop"}, flags...), "--")
	return w.connect(w.launch("belay", append(args, w.server(answers)...)...))
}

// received returns all that the played server has been sent.
func (w *world) received() string {
	text, _ := os.ReadFile(filepath.Join(w.home, "server/received"))
	return string(text)
}

// awaitAsk returns the one call that waits for a person.
func (w *world) awaitAsk() (ask gate.Ask) {
	w.Helper()
	w.await("a call is held", func() bool {
		asks := query[[]gate.Ask](w, "pending")
		if len(asks) == 1 {
			ask = asks[0]
		}
		return len(asks) == 1
	})
	return ask
}

// A client speaks MCP on a process's standard input and output.
type client struct {
	*world
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *os.File
	lines  *bufio.Reader
	serial int
}

func (w *world) connect(l launch) *client {
	w.Helper()
	c := &client{world: w, cmd: l.command()}
	c.cmd.Stdin = nil
	c.in, _ = c.cmd.StdinPipe()
	out, _ := c.cmd.StdoutPipe()
	c.out, c.lines = out.(*os.File), bufio.NewReaderSize(out, 1<<20)
	if err := c.cmd.Start(); err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() { c.leave() })
	return c
}

// leave ends the conversation, and returns the exit status.
func (c *client) leave() int {
	c.in.Close()
	defer time.AfterFunc(30*time.Second, func() { _ = c.cmd.Process.Kill() }).Stop()
	_ = c.cmd.Wait()
	return c.cmd.ProcessState.ExitCode()
}

func (c *client) send(line string) {
	c.Helper()
	if _, err := io.WriteString(c.in, line+"\n"); err != nil {
		c.Fatal(err)
	}
}

func (c *client) read() string {
	c.Helper()
	_ = c.out.SetReadDeadline(time.Now().Add(60 * time.Second)) // pipes take deadlines
	line, err := c.lines.ReadString('\n')
	if err != nil {
		c.Fatalf("no message came: %v", err)
	}
	return strings.TrimSuffix(line, "\n")
}

// post sends a request under a new id.
func (c *client) post(method string, params object) {
	c.Helper()
	c.serial++
	encoded, _ := json.Marshal(with(object{}, params))
	c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.serial, method, encoded))
}

// request sends a request and returns the next message.
func (c *client) request(method string, params object) string {
	c.Helper()
	c.post(method, params)
	return c.read()
}

func (c *client) call(tool string, arguments object) string {
	c.Helper()
	return c.request("tools/call", object{"name": tool, "arguments": with(object{}, arguments)})
}

// initialize opens a session of the era that has them.
func (c *client) initialize() string {
	c.Helper()
	answer := c.request("initialize", object{"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "test", "version": "1"}})
	c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return answer
}

// lacks fails the test if text holds one of the parts.
func (w *world) lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Fatalf("want no %q in:\n%.2000s", part, text)
		}
	}
}
