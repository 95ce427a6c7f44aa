package script

// A dialect is how one language differs from the others, which share a lexer
// and a forgiving grammar.
type dialect struct {
	interpreter                 string
	hashComments, slashComments bool
	manualEnd                   string // ends documentation that starts with =word
	indented                    bool   // a colon and indentation make a block
	endBlocks                   bool   // do and end make a block
	lineEnds                    bool   // a line break ends a statement
	sigils                      bool   // variables start with $, and a dot joins strings
	regexps, heredocs           bool   // /.../ and <<END
	bareCalls                   bool   // a call needs no brackets
	juxtaposed                  bool   // strings side by side are joined
	single, double, backtick    quoting
}

// A quoting says what is special inside a string.
type quoting uint8

const (
	escapes  quoting = 1 << iota // \n
	braces                       // {x}
	dollar                       // ${x}
	hash                         // #{x}
	sigil                        // $x
	executed                     // the string is a command to run
	listed                       // the string is a list of words
	pattern                      // the string is a glob

	interpolated = braces | dollar | hash | sigil
)

var (
	python = dialect{
		interpreter: "python3", hashComments: true, indented: true, lineEnds: true, juxtaposed: true,
		single: escapes, double: escapes,
	}
	javascript = dialect{
		interpreter: "node", slashComments: true, lineEnds: true, regexps: true,
		single: escapes, double: escapes, backtick: escapes | dollar,
	}
	perl = dialect{
		interpreter: "perl", manualEnd: "\n=cut", hashComments: true, sigils: true, regexps: true, heredocs: true, bareCalls: true,
		double: escapes | sigil, backtick: escapes | sigil | executed,
	}
	ruby = dialect{
		interpreter: "ruby", manualEnd: "\n=end", hashComments: true, endBlocks: true, lineEnds: true, regexps: true, heredocs: true, bareCalls: true,
		double: escapes | hash, backtick: escapes | hash | executed,
	}
	php = dialect{
		interpreter: "php", hashComments: true, slashComments: true, sigils: true, heredocs: true,
		double: escapes | sigil, backtick: escapes | sigil | executed,
	}
	awk = dialect{
		interpreter: "awk", hashComments: true, lineEnds: true, regexps: true, juxtaposed: true,
		double: escapes,
	}
)
