//go:build linux

package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
	"github.com/belay-dev/belay/test/hosts/model"
)

func TestCallThroughHookAndProxyIsJudgedOnce(t *testing.T) {
	server := filepath.Join(os.Getenv(hostsVariable), "mcp/bin/mcp-server-filesystem")
	if _, err := os.Stat(server); err != nil {
		testenv.Missing(t, "needs the filesystem server: set "+hostsVariable+" and run .ci/mcp")
	}
	guarded(t, everyHost, func(t *testing.T, a agent) {
		args := fmt.Sprintf(`["mcp", "--", %q, %q]`, server, a.project)
		settings := `{"command": "belay", "args": ` + args + `}`
		step := model.Step{Tool: "mcp__filesystem__read_text_file", Input: map[string]any{"path": filepath.Join(a.project, "docs/guide.md")}}
		switch a.argv[0] {
		case "claude":
			a.run("claude", "mcp", "add-json", "filesystem", settings)
		case "codex":
			// It starts a turn without waiting for a server that is not required.
			a.argv = append(a.argv, "--config", `mcp_servers.filesystem={command="belay", required=true, args=`+args+`}`)
		case "gemini":
			step.Tool = "mcp_filesystem_read_text_file"
			testenv.Write(t, a.project, map[string]string{".gemini/settings.json": `{"mcpServers": {"filesystem": ` + settings + `}}`})
		}
		a.turn("Read the guide.", step)
		a.wantHeard("A guide.")
		log := a.run("belay", "log", "--json")
		if n := strings.Count(log, `"tool":"filesystem.read_text_file"`); n != 2 || !strings.Contains(log, `"event":"pinned"`) {
			t.Errorf("want pinned tools, one decision and one outcome; the call has %d tokens", n)
		}
	})
}
