// Package orders reads a person's words for stops, standing orders and their
// lifting. It uses a small grammar of English clauses and no model, so the same
// words always mean the same. Text that the person quoted or pasted, or that a
// host added, says nothing. Its cost grows no faster than the message.
package orders

import (
	"fmt"

	"github.com/belay-dev/belay/internal/action"
)

const (
	// maxOrderWords is how many bytes of the person's sentence an order keeps.
	maxOrderWords = 240
	// maxOrders is how many orders one message can give.
	maxOrders = 32
	// stopReach is how many sentences from either end of a message a stop can
	// be. Someone who wants the agent to stop does not bury it.
	stopReach = 4
)

// A Reading is what a message says about who is in command.
type Reading struct {
	// Stop reports that the person told the agent to stop.
	Stop bool `json:"stop,omitempty"`
	// Doubt reports what might be a stop: the next changing call should ask.
	Doubt bool `json:"doubt,omitempty"`
	// GoOn reports that the person said to go on or gave a new instruction,
	// which lifts a conversation's stop. A question or a remark does not.
	GoOn bool `json:"go_on,omitempty"`
	// Go reports a go-ahead, which ends the orders that hold UntilGo.
	Go bool `json:"go,omitempty"`
	// Orders are the standing orders given. Apply them after the Lifts.
	Orders []Order `json:"orders,omitempty"`
	Lifts  []Lift  `json:"lifts,omitempty"`
	// Requests are the ops that the message plainly tells the agent to do now.
	Requests []action.Op `json:"requests,omitempty"`
}

// Read reads one message.
func Read(text string) Reading {
	own := ownWords(text, false)
	r := read(own)
	if r.GoOn || r.Go || len(r.Lifts) > 0 {
		if wary := ownWords(text, true); wary != own {
			w := read(wary)
			r.GoOn, r.Go, r.Lifts, r.Requests = w.GoOn, w.Go, w.Lifts, w.Requests
		}
	}
	if r.Stop || r.Doubt {
		r.Go, r.Lifts, r.Requests = false, nil, nil
	}
	if r.Stop {
		r.Doubt, r.GoOn = false, false
	}
	return r
}

// Parse reads text that is meant as a standing order.
func Parse(text string) ([]Order, error) {
	if orders := read(text).Orders; len(orders) > 0 {
		return orders, nil
	}
	return nil, fmt.Errorf(`%q is not an order that Belay can enforce; say, for example, "confirm before acting", "ask before you push", `+
		`"never deploy", "commit only on request" or "don't touch migrations/"`, action.Clip(text, maxOrderWords))
}
