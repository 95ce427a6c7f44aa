package orders

import "strings"

// readLift reads the clause at the start of p as the lifting of orders:
//
//	lift = no-need ask [ "before" deeds ]      no need to check with me
//	     | permit deeds lasting                you can push without asking
//	     | "forget" … "rule" … deeds           forget the rule about pushing
//	     | deeds "is fine"                     pushing is fine now
//
// It returns no deeds if the clause is none of these.
func readLift(p phrase) ([]deed, phrase) {
	for _, read := range []func(phrase) ([]deed, phrase){noNeedToAsk, permission, repeal} {
		// Leave that is hedged, or given once, lifts nothing.
		if deeds, rest := read(p); len(deeds) > 0 && !rest.contains(hedges) && !p.contains(once) {
			return deeds, rest
		}
	}
	return nil, p
}

func noNeedToAsk(p phrase) ([]deed, phrase) {
	p = p.skip(openers)
	if rest, ok := p.cut(noneNeeded); ok && rest.skip(asides).ended() && rest.starts(lastings) {
		return anyChange, rest
	}
	body, ok := p.cut(noNeeds)
	if !ok {
		return nil, p
	}
	rest, ok := body.skip(me, determiners).cut(permits)
	if !ok {
		a, asks := readAsking(body)
		if !asks || strings.Join(p, " ") == "do not ask" {
			return nil, p
		}
		rest = a.rest
	}
	rest = rest.skip(firsts, asides)
	if rest.ended() {
		return anyChange, rest
	}
	deeds, rest := readDeeds(rest.skip(befores, abouts), false)
	if !rest.skip(asides).ended() {
		return nil, p
	}
	return deeds, rest
}

func permission(p phrase) ([]deed, phrase) {
	body, led := p.skip(openers).cut(permissions)
	body, mild := body.cut(mays)
	deeds, rest := readDeeds(body.skip(openers), false)
	if len(deeds) == 0 {
		return nil, p
	}
	if after, ok := rest.cut(areFine); ok {
		return deeds, after
	}
	if verb := body.skip(openers).first(); !led && !mild && (nonVerbs.has(verb) || inflected(verb)) {
		return nil, p // "You pushed without asking" complains.
	}
	clause := rest.clause()
	terms, _, _ := readTerms(rest.skip(asides))
	unasked := terms == askFirst && clause.contains(withouts)
	// "You can push now" is a request; "you can edit vendor/ now" opens a place.
	lasting := clause.contains(lastings) || p.skip(assents).starts(lastings) || deeds[0].subject != "" && len(deeds[0].ops) == 0
	// Leave to "delete it" is for the one thing at hand.
	if !lasting && body[:len(body)-len(rest)].contains(pronouns) {
		return nil, p
	}
	if unasked || mild && lasting || led && (lasting || len(clause.skip(asides)) == 0) {
		return deeds, rest.skip(asides, lastings)
	}
	return nil, p
}

// repeal reads a clause that does away with a rule. It must be about nothing
// else, since "remove the lint rule about commits" is a task.
func repeal(p phrase) ([]deed, phrase) {
	clause := p.skip(openers).clause()
	rest := p.skip(openers)[len(clause):]
	body, led := clause.cut(repeals)
	body, end := body.split(repealed)
	if !led && len(end) == 0 || len(end.skip(repealed, asides)) > 0 {
		return nil, p
	}
	before, after := body.split(ruleNouns)
	after, named := after.cut(ruleNouns)
	switch deeds := deedsIn(before, after); {
	case foreign(before.skip(determiners, earlierWords)) || foreign(after):
	case named && len(deeds) > 0:
		return deeds, rest
	case named && body.contains(askingNouns), body.contains(standingOrders), clause.starts(skipAsking):
		return anyChange, rest
	}
	return nil, p
}

var (
	repealed     = newClass("is lifted|is gone|is off|is over|is cancelled|is revoked|no longer applies|does not apply")
	earlierWords = newClass("earlier|previous|old|last")
	askingNouns  = newClass("ask|asking|confirm|confirming|confirmation|approval|permission|checking with me|check with me")
	skipAsking   = newClass("skip the confirmations|skip confirmations|skip asking")
	noNeeds      = newClass(`no need to|no need for|there is no need to|you do not need to|you do not have to|you do not need|you no longer need to|you no longer have to|
		you no longer need|i no longer need you to|i do not need you to|you need not|do not need to|do not|do not bother|do not keep|stop|quit|you can stop|no more|you do not need to keep|you do not have to keep|no need to keep`)
	noneNeeded  = newClass("no approval needed|no confirmation needed|no permission needed")
	permits     = newClass("approval|approvals|permission|confirmation|confirmations|ok|sign off|go ahead")
	permissions = newClass(`you are allowed to|you are now allowed to|you are free to|you are now free to|feel free to|it is fine to|it is ok to|it is okay to|it is now ok to|you have permission to|you have my permission to|i allow you to|i authorize you to|
		you have blanket permission to|you have full permission to`)
	mays    = newClass("you can|you may|go ahead and|you can go ahead and")
	areFine = newClass(`is fine now|is ok now|is okay now|is allowed|is fine from now on|is fine again|are fine now|are ok now|are allowed|is now allowed|
		is ok again|is okay again|are ok again|are fine again`)
	lastings       = newClass("freely|from now on|from here on|going forward|again|on your own|whenever you like|whenever you want|whenever|as you like|as you see fit|as you go|any time|anytime")
	repeals        = newClass(`lift|i lift|i am lifting|forget|revoke|i revoke|scrap|disregard|i take back|never mind|ignore|drop|cancel|remove|skip|scratch`)
	ruleNouns      = newClass("rule|rules|order|orders|restriction|restrictions|ban|what i said")
	standingOrders = newClass("standing order|standing orders|all orders|all my orders")
	hedges         = newClass(`if|when|once|after|unless|until|as long as|provided|except|but not|only|and you are|and i will|is|was|are`)
	once           = newClass("this time|this once|this one|for once")
)
