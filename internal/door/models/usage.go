package models

import (
	"bytes"
	"math"

	json "github.com/go-json-experiment/json"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
)

// Where a provider gives no count, tokens are estimated from bytes, on the high side.
const (
	bytesPerToken       = 3
	streamBytesPerToken = 16 // most of an event is its envelope
)

// tokens are a request's tokens, by what each costs. Of those written to the
// cache, forHour are kept for an hour, at twice the price of input.
type tokens struct{ input, cacheRead, cacheWrite, forHour, output int64 }

func (t tokens) priced(p *config.Prices) action.Usage {
	const ceiling = 1e6 * action.Dollar // keeps sums from overflowing
	at := func(count int64, price float64) float64 { return float64(count) * price }
	cost := at(t.input+2*t.forHour, *p.Input) + at(t.cacheRead, *p.CacheRead) + at(max(t.cacheWrite-t.forHour, 0), *p.CacheWrite) + at(t.output, *p.Output)
	return action.Usage{Input: t.input + t.cacheRead + t.cacheWrite, Output: t.output, Cost: action.Money(min(math.Ceil(cost), float64(ceiling)))}
}

// outputLimit returns the most tokens that a request lets the model write.
func outputLimit(q *request, m *config.Model) int64 {
	each := q.maxOutput
	if each == 0 {
		each = m.MaxOutput
	}
	return each * max(q.choices, 1)
}

// most returns the most that a request can take: a token is at least a byte.
func most(q *request, m *config.Model) action.Usage {
	input := min(q.size, m.Context)
	if q.stored {
		input = m.Context
	}
	if *m.Prices.Input > *m.Prices.CacheWrite {
		return tokens{input: input, output: outputLimit(q, m)}.priced(m.Prices)
	}
	return tokens{cacheWrite: input, output: outputLimit(q, m)}.priced(m.Prices)
}

// A report is the usage object of any of the three formats.
type report struct {
	Prompt     uint32 `json:"prompt_tokens"`
	Completion uint32 `json:"completion_tokens"`
	Input      uint32 `json:"input_tokens"`
	Output     uint32 `json:"output_tokens"`
	// OpenAI counts cached tokens within the input, and Anthropic beside it.
	PromptDetails cached `json:"prompt_tokens_details"`
	InputDetails  cached `json:"input_tokens_details"`
	CacheRead     uint32 `json:"cache_read_input_tokens"`
	CacheWrite    uint32 `json:"cache_creation_input_tokens"`
	CacheCreation struct {
		ForHour uint32 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

type cached struct {
	Tokens uint32 `json:"cached_tokens"`
}

// A meter reads the usage from a reply as it passes. Of a stream it holds only
// the line that has not ended yet.
type meter struct {
	stream  bool
	pending []byte
	size    int64
	tokens  tokens
	// final reports that the provider has given its closing counts.
	final bool
}

func (m *meter) write(chunk []byte) {
	m.size += int64(len(chunk))
	for m.stream {
		line, rest, ended := bytes.Cut(chunk, []byte("\n"))
		if !ended {
			break
		}
		if m.pending != nil {
			line = append(m.pending, line...)
		}
		m.read(bytes.TrimPrefix(line, []byte("data:")))
		m.pending, chunk = nil, rest
	}
	if len(m.pending) < maxBody {
		m.pending = append(m.pending, chunk...)
	}
}

// read takes the counts from a reply or an event. In a stream they only grow.
func (m *meter) read(text []byte) {
	type holder struct {
		Usage *report `json:"usage"`
	}
	var event struct {
		Usage    *report `json:"usage"`
		Message  holder  `json:"message"`
		Response holder  `json:"response"`
	}
	if !bytes.Contains(text, []byte(`"usage"`)) || json.Unmarshal(text, &event, lenient()) != nil {
		return
	}
	m.final = m.final || event.Usage != nil || event.Response.Usage != nil
	for _, r := range []*report{event.Usage, event.Message.Usage, event.Response.Usage} {
		if r == nil {
			continue
		}
		t, within := &m.tokens, int64(max(r.PromptDetails.Tokens, r.InputDetails.Tokens))
		t.input = max(t.input, int64(max(r.Prompt, r.Input))-within)
		t.cacheRead = max(t.cacheRead, within, int64(r.CacheRead))
		t.cacheWrite = max(t.cacheWrite, int64(r.CacheWrite))
		t.forHour = max(t.forHour, int64(r.CacheCreation.ForHour))
		t.output = max(t.output, int64(max(r.Completion, r.Output)))
	}
}

// usage returns what the request took, as far as the reply has told. whole
// reports that the reply came to its end.
func (m *meter) usage(q *request, model *config.Model, whole bool) (u action.Usage) {
	m.read(bytes.TrimPrefix(m.pending, []byte("data:")))
	t := m.tokens
	if m.final && whole {
		return t.priced(model.Prices)
	}
	if t.input+t.cacheRead+t.cacheWrite == 0 {
		t.input = min(q.size/bytesPerToken, model.Context)
	}
	written := outputLimit(q, model) // the model may have written it all unseen
	switch {
	case m.stream:
		written = min(written, m.size/streamBytesPerToken)
	case whole:
		written = min(written, m.size/bytesPerToken)
	}
	t.output = max(t.output, written)
	u = t.priced(model.Prices)
	u.Estimated = true
	return u
}
