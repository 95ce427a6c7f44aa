package mcp

import (
	"bufio"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/testenv"
	"github.com/belay-dev/belay/internal/wire"
)

func TestHungDaemonRefusesCalls(t *testing.T) {
	home := testenv.Dir(t)
	places, err := wire.Locate(action.Env{"HOME=" + home}.Get)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(places.APISocket()), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	silent, err := net.Listen("unix", places.APISocket())
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()

	// The server is cat, so whatever is forwarded comes back.
	p := &Proxy{Daemon: remote.Local(places, false), Caller: action.Caller{Dir: home}, Hold: time.Hour, Log: io.Discard, patience: 50 * time.Millisecond}
	var out strings.Builder
	if err := p.Command(t.Context(), strings.NewReader(call(`{"name":"get_item"}`)), &out, []string{"cat"}); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); !strings.Contains(got, "the daemon does not answer") || strings.Contains(got, "get_item") {
		t.Fatalf("got %s", got)
	}
}

func TestReadLineSkipsAnOversizeMessage(t *testing.T) {
	filler := strings.Repeat("x", maxMessage)
	in := bufio.NewReader(strings.NewReader(`{"result":{"id":1,"a":"` + filler + `","id":2},"id":"z","jsonrpc":"2.0"}` + "\nnext"))
	line, err := readLine(in)
	if id := salvage(line).id; err == nil || string(id) != `"z"` {
		t.Fatalf("got the id %s, and %v", id, err)
	}
	if line, err := readLine(in); string(line) != "next" || err != nil {
		t.Fatalf("got %q, %v", line, err)
	}
}
