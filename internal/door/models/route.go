package models

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
)

// route returns the ways to serve a request, the best first, and whether a
// person should see it before any model does.
func (d *Door) route(ctx context.Context, q *request, format string) (offers []gate.Offer, doubtful bool, err error) {
	tiers := d.named(q.model)
	switch {
	case len(d.names()) == 1:
		return nil, false, unconfigured("any request", action.Standard)
	case q.model == auto && q.stored:
		return nil, false, failf(http.StatusBadRequest, "a conversation that the provider stores must stay with its model: name a tier in place of %q, or send the earlier turns", auto)
	case q.model == auto:
		var wanted action.Tier
		wanted, doubtful = d.hardest(ctx, q)
		tiers = d.suited(ctx, wanted, q)
	case tiers == nil:
		return nil, false, failf(http.StatusNotFound, "Belay has no model %.80q; ask for one of: %s", q.model, strings.Join(d.names(), ", "))
	}
	err = unconfigured("this request", tiers[0])
	for _, tier := range tiers {
		switch m := d.models.Of(tier); {
		case m == nil:
		case !slices.Contains(m.Formats, format):
			err = failf(http.StatusBadRequest, "this request needs the %s tier, whose provider does not serve the %s format, only: %s; Belay does not translate",
				tier, format, strings.Join(m.Formats, ", "))
		default:
			offers = append(offers, gate.Offer{Tier: tier, Model: m.Name, Most: most(q, m).Cost})
		}
	}
	if offers == nil {
		return nil, false, err
	}
	return offers, doubtful, nil
}

func unconfigured(what string, tier action.Tier) error {
	example := `key_file = "anthropic.key"`
	if tier == action.Local {
		example = `model = "NAME", from ` + "`ollama list`"
	}
	return failf(http.StatusBadRequest, "no tier is configured for %s: add [models.%s] with %s to Belay's config.toml, then run `belay shutdown` and `belay status`", what, tier, example)
}

// named returns the weakest tier that has the name or serves a model of that name.
func (d *Door) named(name string) []action.Tier {
	for _, tier := range action.Tiers() {
		if m := d.models.Of(tier); name == string(tier) || m != nil && m.Name == name {
			return []action.Tier{tier}
		}
	}
	return nil
}

// hardest returns the tier for the hardest thing that the user has said. Each
// request repeats the conversation, so with no memory it keeps its tier and its
// prompt cache until the user asks for more. Only a new message raises a doubt.
func (d *Door) hardest(ctx context.Context, q *request) (tier action.Tier, doubtful bool) {
	for i, content := range q.said {
		text := words(content)
		if text == "" {
			continue
		}
		isNew := q.last && i == len(q.said)-1
		p := d.place(ctx, text, isNew)
		if p.Tier.Above(tier) {
			tier = p.Tier
		}
		doubtful = p.Doubtful() && isNew
	}
	if tier == "" {
		return action.Standard, false
	}
	return tier, doubtful
}

// suited returns the tiers that can do the wanted tier's work, the best first.
func (d *Door) suited(ctx context.Context, wanted action.Tier, q *request) []action.Tier {
	paid := action.Standard
	if d.models.Standard == nil && d.models.Top != nil {
		paid = action.Top
	}
	switch local := d.models.Local; {
	case wanted == action.Top:
		return []action.Tier{action.Top, action.Standard}
	case wanted == action.Standard || local == nil:
		return []action.Tier{paid}
	// Ollama drops the start of a prompt that does not fit, and does not say so.
	case d.local.latest(ctx).state != healthy || q.size/bytesPerToken > local.Context:
		return []action.Tier{action.Standard, action.Local}
	}
	return []action.Tier{action.Local, action.Standard}
}
