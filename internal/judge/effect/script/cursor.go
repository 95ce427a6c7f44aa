package script

// A cursor is a range of tokens.
type cursor struct {
	tokens   []token
	pos, end int
}

var endToken token

func (c *cursor) more() bool { return c.pos < c.end }

func (c *cursor) peek(n int) *token {
	if c.pos+n >= c.end {
		return &endToken
	}
	return &c.tokens[c.pos+n]
}

// skip moves past one token, or one pair of brackets.
func (c *cursor) skip() {
	if t := c.peek(0); t.kind == kindOpen {
		c.pos = int(t.close)
	}
	c.pos++
}

func (c *cursor) accept(text string) bool {
	if !c.peek(0).is(text) {
		return false
	}
	c.pos++
	return true
}

// brackets moves past the next pair of brackets, and returns what is in them.
func (c *cursor) brackets() cursor {
	inner := cursor{c.tokens, c.pos + 1, int(c.peek(0).close)}
	c.skip()
	return inner
}

// until moves to the first token outside brackets that stops it, and returns what it passed.
func (c *cursor) until(stops func(*token) bool) cursor {
	passed := *c
	for c.more() && !stops(&c.tokens[c.pos]) {
		c.skip()
	}
	passed.end = min(c.pos, c.end)
	return passed
}

// following returns the token after the next token or pair of brackets.
func (c cursor) following() *token {
	c.skip()
	return c.peek(0)
}

// since returns the range that has been passed from start on.
func (c *cursor) since(start int) cursor { return cursor{c.tokens, start, min(c.pos, c.end)} }
