package script

func (l *lexer) comment() bool {
	switch {
	case l.hashComments && l.has("#"), l.slashComments && l.has("//"):
		l.skipTo("\n")
	case l.slashComments && l.has("/*"):
		l.pos += len("/*")
		l.skipTo("*/")
		l.pos += len("*/")
	case l.dialect == &php && l.has("<?php"):
		l.pos += len("<?php")
	case l.has("\\\n") || l.has("\\\r\n"):
		l.skipTo("\n")
		l.pos++
	case l.manualEnd != "" && l.has("=") && isName(l.at(l.pos+1)) && (l.pos == 0 || l.src[l.pos-1] == '\n'):
		l.skipTo(l.manualEnd)
		l.pos += len(l.manualEnd)
	default:
		return false
	}
	l.spaced = true
	return true
}

func (l *lexer) newline() {
	l.pos++
	l.readBodies()
	start := l.pos
	for l.at(l.pos) == ' ' || l.at(l.pos) == '\t' {
		l.pos++
	}
	l.spaced = true
	c, inside := l.at(l.pos), l.inside()
	switch {
	case !l.lineEnds || c == '\n' || c == '\r' || c == '#' && l.hashComments:
	case l.indented && inside == block:
		l.indent = l.pos - start
		for len(l.opened) > 0 && l.opened[len(l.opened)-1].indent >= l.indent {
			l.close()
		}
		l.endStatement()
	case !l.indented && inside[0] == '{' && c != '.' && c != '?' && c != '+' && (l.afterOperand() || l.last().kind == kindName):
		l.endStatement()
	}
}

func (l *lexer) endStatement() {
	if l.header && l.endBlocks {
		l.open(block)
	}
	l.header = false
	l.emit(semicolon)
}
