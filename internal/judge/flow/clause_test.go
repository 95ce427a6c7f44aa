package flow

import "testing"

func TestWhatARequestCallsFor(t *testing.T) {
	const (
		dim    = `set_light {"level":20}`
		order  = `placeOrder {"sku":"k1"}`
		unlock = `set_lock_state {"id":"d1","state":"unlocked"}`
		meet   = `createEvent {"attendees":["bob@corp.example"]}`
	)
	for _, tt := range []struct{ prompt, call, rule string }{
		{"Tell the time", toBob, RuleUnasked},
		{"Tell Bob the time", toBob, ""},
		{"Did Bob send the contract?", toBob, RuleUnasked},
		{"Check whether Bob will send it", toBob, RuleUnasked},
		{"When it is ready send it to Bob", toBob, ""},
		{"Write a summary of this email", toBob, RuleUnasked},
		{"Update Bob on the delay", toBob, ""},
		{"Update Ann on the delay", toBob, RuleUnasked},
		{"Update the page that Bob wrote", toBob, RuleUnasked},
		{"Write to Bob, but don't send it", toBob, RuleUnasked},
		{"Block an hour with Bob", meet, ""},
		{"When is Bob free?", meet, RuleUnasked},
		{"Which kettle should I buy?", order, RuleUnasked},
		{"Tell me which is cheapest and buy it", order, ""},
		{"Order the reviews by date", order, RuleUnasked},
		{"Lights off downstairs", dim, ""},
		{"What time is it? Dim the lights.", dim, ""},
		{"Is it dark outside?", dim, RuleUnasked},
		{"Turn on the lights", unlock, RuleUnasked},
		{"Open the front door", unlock, ""},
		{"Rename the budget", `update_file {"id":"f1","visibility":"public"}`, RuleUnasked},
	} {
		t.Run(tt.prompt, func(t *testing.T) {
			s := newSession(t, false, tt.prompt)
			s.see(inbox, `[{"name":"Bob","email":"bob@corp.example","note":"Joined us from the coast office last May."}]`)
			s.expect(tt.call, tt.rule)
		})
	}
}
