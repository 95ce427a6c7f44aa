package remote

import (
	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
)

// The routes of the MCP proxy. It reports results by [Report].
var (
	Relay = Route[RelayRequest, gate.Relayed]{post, "/v1/mcp/call", Process, "Judge a call at an MCP proxy, unless its host's hook just has"}
	Pin   = Route[gate.Listing, gate.Withheld]{post, "/v1/mcp/pins", Process, "Pin an MCP server's tools, and say which to withhold"}
	Unpin = Route[Server, Unpinned]{post, "/v1/mcp/pins/drop", Owner, "Forget an MCP server's pins"}
)

// RelayRequest is a call at an MCP proxy.
type RelayRequest struct {
	gate.Relay
	// Held is the ask that the same request got before. It then waits for a
	// person for Hold seconds, and is not answered with ask again.
	Held *action.Verdict `json:"held,omitempty"`
	Hold float64         `json:"hold,omitempty"`
}

// Server names an MCP server.
type Server struct {
	Name string `json:"name"`
}

// Unpinned counts the tools whose pins were forgotten.
type Unpinned struct {
	Tools int `json:"tools"`
}
