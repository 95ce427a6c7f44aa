package store

// A Pin is what has been accepted of one tool of an MCP server.
type Pin struct {
	// Digests identify the accepted definitions, latest last.
	Digests []string `json:"digests"`
	// Fields maps a JSON pointer to each value of the latest, redacted.
	Fields map[string]string `json:"fields"`
}

// Pin returns the pin under the keyed digests of a server's and a tool's name, or nil.
func (tx *Tx) Pin(server, tool string) *Pin {
	return one[Pin](tx, `SELECT doc FROM pins WHERE server = $1 AND tool = $2`, server, tool)
}

// PutPin adds or replaces a pin.
func (tx *Tx) PutPin(server, tool string, p *Pin) {
	tx.exec(`INSERT INTO pins VALUES ($1, $2, $3) ON CONFLICT (server, tool) DO UPDATE SET doc = $3`, server, tool, tx.doc(p))
}

// DropPins removes a server's pins, and returns how many there were.
func (tx *Tx) DropPins(server string) (n int) {
	for range tx.rows(`DELETE FROM pins WHERE server = $1 RETURNING tool`, server) {
		n++
	}
	return n
}
