package flow

import (
	"sync"

	"github.com/belay-dev/belay/internal/judge/scan"
)

// longText is the size from which a scan is worth another core, in bytes.
const longText = 16 << 10

func noHit() (scan.Hit, bool) { return scan.Hit{}, false }

// startScan returns a function that gives the text's hit. A long text is
// scanned meanwhile, beside the rest of its reading.
func (r *Reader) startScan(text string) func() (scan.Hit, bool) {
	if !r.Scan {
		return noHit
	}
	scanned := sync.OnceValues(func() (scan.Hit, bool) { return scan.Text(text) })
	if len(text) >= longText {
		go func() {
			defer func() { _ = recover() }() // it panics again for the caller
			scanned()
		}()
	}
	return scanned
}

func (r *Reader) noteHit(n *Note, scanned func() (scan.Hit, bool)) {
	if hit, ok := scanned(); ok {
		n.Hit = &hit
		n.wanted, _ = wishesIn(hit.Passage)
		r.noteWords(n, planted, hit.Passage, inProse)
	}
}
