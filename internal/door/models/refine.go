package models

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"sync"
	"time"

	json "github.com/go-json-experiment/json"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/dispatch/steer"
)

const (
	// The local model has refineTime to read up to refineText bytes.
	refineTime = 3 * time.Second
	refineText = 4 << 10
	// maxOpinions is how many of its answers are remembered.
	maxOpinions = 4096
)

const refinePrompt = `Rate how hard the user's request is, and do not answer it. ` +
	`1: a lookup. 2: a simple action. 3: several steps. 4: hard reasoning. 5: novel or critical.`

// opinions remembers what the local model said of each message, so that a
// conversation keeps its tier. Zero stands for no usable answer.
type opinions struct {
	mu     sync.Mutex
	byText map[[sha256.Size]byte]steer.Hardness
}

// place is steer.Place, with the local model's opinion where that is unsure and
// the config allows it. The model is asked only about a new message.
func (d *Door) place(ctx context.Context, text string, isNew bool) steer.Placement {
	p := steer.Place(text)
	if !d.models.Refine || !p.Unsure() {
		return p
	}
	o, key := &d.opinions, sha256.Sum256([]byte(text))
	o.mu.Lock()
	opinion, known := o.byText[key]
	o.mu.Unlock()
	if !known && isNew && d.local.latest(ctx).state == healthy {
		opinion = d.askLocal(ctx, text)
		o.mu.Lock()
		if o.byText == nil || len(o.byText) == maxOpinions {
			o.byText = map[[sha256.Size]byte]steer.Hardness{}
		}
		o.byText[key] = opinion
		o.mu.Unlock()
	}
	return p.Refined(opinion)
}

// askLocal returns the hardness that the local model gives a text, or zero.
func (d *Door) askLocal(ctx context.Context, text string) steer.Hardness {
	ctx, cancel := context.WithTimeout(ctx, refineTime)
	defer cancel()
	request, _, err := providerRequest(ctx, d.models.Local, http.MethodPost, "/api/chat")
	if err != nil {
		return 0
	}
	body, _ := json.Marshal(object{
		"model": d.models.Local.Name, "stream": false, "think": false, "options": object{"temperature": 0},
		"messages": []object{{"role": "system", "content": refinePrompt}, {"role": "user", "content": action.Clip(text, refineText)}},
		"format":   object{"type": "object", "required": []string{"hardness"}, "properties": object{"hardness": object{"type": "integer"}}},
	}, lenient()) // these values always encode
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response, err := d.transport.RoundTrip(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	var reply struct {
		Message struct {
			Content string `json:"content"`
		} `json:"message"`
	}
	var answer struct {
		Hardness steer.Hardness `json:"hardness"`
	}
	if json.UnmarshalRead(io.LimitReader(response.Body, maxComplaint), &reply) != nil || json.Unmarshal([]byte(reply.Message.Content), &answer) != nil {
		return 0
	}
	return answer.Hardness
}
