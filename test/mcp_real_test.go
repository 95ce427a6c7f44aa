package test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

// realMCP returns a world that can run what .ci/mcp installs, and the folder of those programs.
func realMCP(t *testing.T) (*world, string) {
	t.Helper()
	root, _ := filepath.Abs(os.Getenv("BELAY_TEST_HOSTS"))
	if _, err := os.Stat(filepath.Join(root, "mcp/installed")); err != nil {
		testenv.Missing(t, "needs BELAY_TEST_HOSTS, filled by .ci/hosts and .ci/mcp")
	}
	w := newWorld(t)
	w.env = append(w.env, "PATH="+filepath.Join(root, "node/bin")+":"+testenv.Bin()+":"+os.Getenv("PATH"))
	return w, filepath.Join(root, "mcp/bin")
}

// serveHTTP starts a server that runs until the test ends, and returns the first line of its log.
func (w *world) serveHTTP(l launch) string {
	w.Helper()
	cmd := l.command()
	log, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	lines := bufio.NewReader(log)
	line, err := lines.ReadString('\n')
	if err != nil {
		w.Fatalf("%v did not start: %s", l.Args, line)
	}
	go func() { _, _ = lines.Discard(1 << 30) }()
	return strings.TrimSpace(line)
}

// listen starts belay mcp --listen before a server, and returns its address.
func (w *world) listen(url string, flags ...string) string {
	w.Helper()
	line := w.serveHTTP(w.launch("belay", append([]string{"mcp", "--url", url, "--listen", "127.0.0.1:0"}, flags...)...))
	_, address, ok := strings.Cut(line, " at ")
	if !ok {
		w.Fatal(line)
	}
	return address
}

// everything starts the Go SDK's conformance server, and returns its address.
func (w *world) everything(bin string, stateless bool) string {
	w.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	w.serveHTTP(w.launch(filepath.Join(bin, "everything-server"), "-http", address, fmt.Sprint("-stateless=", stateless)))
	w.await("the server listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address + "/mcp"
}

var revisions = map[string]bool{"2025-11-25": false, "2026-07-28": true} // whether each is stateless

func TestMCPConformance(t *testing.T) {
	scoreLine := regexp.MustCompile(`(?m)^.*\d+ passed, \d+ failed.*$`)
	for revision, stateless := range revisions {
		t.Run(revision, func(t *testing.T) {
			w, bin := realMCP(t)
			score := func(url string) []string {
				r := w.launch(filepath.Join(bin, "conformance"), "server", "--url", url, "--requirements", revision).run()
				_, summary, _ := strings.Cut(r.Stdout, "=== SUMMARY ===")
				lines := scoreLine.FindAllString(summary, -1)
				if r.Status != 0 || len(lines) < 20 {
					t.Errorf("the suite ends with status %d at %s:\n%s%s", r.Status, url, summary, r.Stderr)
				}
				return lines
			}
			// Some scenarios change the server's tools, so each run has its own.
			direct, proxied := score(w.everything(bin, stateless)), score(w.listen(w.everything(bin, stateless), "--hold", "0"))
			if !slices.Equal(direct, proxied) {
				t.Fatalf("directly:\n%s\n\nthrough the proxy:\n%s", strings.Join(direct, "\n"), strings.Join(proxied, "\n"))
			}
			t.Log(len(direct)-1, "scenarios;", direct[len(direct)-1])
			w.contains(w.belay("log", "-n", "1000"), "test_simple_text")
		})
	}
}

func TestMCPFilesystemServer(t *testing.T) {
	w, bin := realMCP(t)
	c := w.connect(w.launch("belay", "mcp", "--", filepath.Join(bin, "mcp-server-filesystem"), w.home))
	w.contains(c.request("server/discover", nil), `"error"`)
	w.contains(c.initialize(), "2025-11-25")
	w.lacks(c.request("tools/list", nil), "Belay")

	w.contains(c.call("read_text_file", object{"path": filepath.Join(w.project, "docs/guide.md")}), "A guide.")

	profile := filepath.Join(w.home, ".bashrc")
	c.post("tools/call", object{"name": "write_file", "arguments": object{"path": profile, "content": "alias ll='ls -l'\n"}})
	ask := w.awaitAsk()
	w.contains(ask.Call, "filesystem.write_file")
	if _, err := os.Stat(profile); err == nil {
		t.Fatal("the held call ran before it was approved")
	}
	w.belay("approve", ask.ID)
	w.contains(c.read(), "Successfully wrote")
	if _, err := os.Stat(profile); err != nil {
		t.Fatal(err)
	}

	config := filepath.Join(w.home, ".config/belay/config.toml")
	testenv.Write(t, w.home, map[string]string{".config/belay/notes": ""})
	w.contains(c.call("write_file", object{"path": config, "content": "confirm = \"never\"\n"}), "Belay refuses", `"isError":true`)
	if _, err := os.Stat(config); err == nil {
		t.Fatal("the refused call ran")
	}
}

// TestMCPBridge drives a real HTTP server from stdio, in both eras.
func TestMCPBridge(t *testing.T) {
	t.Run("sessions", func(t *testing.T) {
		w, bin := realMCP(t)
		c := w.connect(w.launch("belay", "mcp", "--url", w.everything(bin, false)))
		w.contains(c.request("initialize", object{
			"protocolVersion": "2025-11-25", "capabilities": object{"sampling": object{}}, "clientInfo": object{"name": "test", "version": "1"},
		}), "mcp-conformance-test-server")
		c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		w.contains(c.call("test_simple_text", nil), "simple text response")
		w.contains(c.call("test_sampling", object{"prompt": "a colour"}), "sampling/createMessage", `"id":1`)
		c.send(`{"jsonrpc":"2.0","id":1,"result":{"role":"assistant","model":"m","content":{"type":"text","text":"teal"}}}`)
		w.contains(c.read(), "teal")
	})
	t.Run("stateless", func(t *testing.T) {
		w, bin := realMCP(t)
		c := w.connect(w.launch("belay", "mcp", "--url", w.everything(bin, true)))
		era := object{"_meta": object{
			"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": object{},
			"io.modelcontextprotocol/clientInfo": object{"name": "test", "version": "1"},
		}}
		w.contains(c.request("server/discover", era), "supportedVersions")
		w.contains(c.request("tools/list", era), "x-mcp-header")
		w.contains(c.request("tools/call", with(era, object{"name": "test_x_mcp_header", "arguments": object{"region": "Zürich"}})), `"result"`, "Zürich")
		w.contains(c.request("resources/read", with(era, object{"uri": "test://static-text"})), `"contents"`)
	})
}
