package orders

// The word classes of stops.
var (
	stopVerbs = newClass(`stop|halt|abort|cancel|pause|quit|cease|desist|freeze|terminate|hard stop|full stop|emergency stop|
		arrête|arrete|arrêtez|detente|basta|стоп|停|停止|止めて|やめて`)
	waitVerbs = newClass(`wait|hold|hold on|hold up|hang on|hold it|hold off|one sec|one second|one moment|a sec|a second|a moment|a minute|time out|not so fast|slow down|
		give me a second|give me a sec|give me a minute|give me a moment|hold that thought|hold fire|wait up`)
	stopIdioms = newClass(`enough|that is enough|enough of that|enough of this|cut it out|cut that out|knock it off|stand down|back off|hands off|drop everything|
		cease and desist|hold everything|hold your horses|go no further|
		do not do anything else|do not do anything more|do nothing else|do nothing more|do not touch anything else|
		no more|no further action|pull the plug|kill switch|shut it all down|belay that|call it off|do not do anything further|do not make another move|leave it there|put it down|end this|end it|make it stop|make this stop|
		hit the brakes|pump the brakes|slam the brakes|slam on the brakes|put the brakes on|call it quits|call it a day|take a break|hold the phone|stop the presses|
		put everything on hold|put it all on hold|put this on hold|hands off the keyboard|step away from the keyboard|do not take another step|do not run any more commands|do not run anything else|down tools|
		you have done enough|do nothing further|no further changes|cut it|
		no more actions|no more commands|hit pause|press pause|we are stopping|we are stopping here|do not move|no more|no further|
		give it a rest|hold your fire|i want to stop|take a pause|take a breather|not another command|not another step|not one more step|
		no more changes|no more edits`)
	endVerbs       = newClass(`kill|end|shut|suspend|abandon|interrupt|discontinue|break off|scrap|drop`)
	particles      = newClass("down|off")
	wishedEnds     = newClass("stop|stopped|halt|halted|abort|aborted|end|pause|paused|cease|on hold")
	dummyIt        = newClass("it would be|it is|it might be|better|best|probably|maybe")
	challenges     = newClass("why|what part|which part|did not i|is there a reason|how come|have not you")
	stillGoing     = newClass("still going|still running|still working|still at it|still doing that|still doing this|keep going|continuing")
	understandings = newClass("do not you|did not you|do you not|did you not|understand|get")
	thisThing      = newClass("it|that|this|those|them|anything")
	youAreDoing    = newClass("you are running|you are doing|you are working on|you started|you are on|i asked|i said|i told you")
	frights        = newClass("wrong|wtf|omg|oh no|no no|whoa|woah|ffs|shit|mistake|breaking|immediately|right now|emergency|by accident")
	inquiries      = newClass("what|should|do|have you|has|is|are|will it|will this|can i|can it|you can say")
	youTo          = newClass("you to")
	untilUs        = newClass(`until i|until we|until tomorrow|until later|until further notice`)
	timeUnits      = newClass("sec|secs|second|seconds|min|mins|minute|minutes|moment|bit|while|tick")
	stopWithThe    = newClass("stop with the|stop with all the|stop with this|quit with the")
	force          = newClass("force")
	questionWords  = newClass("what|why")
	nots           = newClass("not|do not")
	goingOn        = newClass("continue|proceed|go on|go ahead|go further|go any further|any further|further|keep going|carry on|with this|with that|with it")
	services       = newClass("postgres|mysql|redis|nginx|apache|mongo|docker|celery|node|vite|webpack|server|web|api|db|words|loss|button")
	vagueStarts    = newClass("everything|anything|whatever|what|your|all your|all this|all that")
	mindStopping   = newClass("would you mind stopping|do you mind stopping|mind stopping|would you mind pausing|how about stopping")
	protests       = newClass("no do not|do not do that|do not do it|do not do this|do not run that|no do not do that|no do not do it")
	articles       = newClass("the|a|my|our")
	haltWords      = newClass("stop|stopped|stopping|halt|halted|abort|aborted")
	targets        = newClass("you|this|everything|all|we")
	vagueWords     = newClass(`doing|whatever|what|all|everything|anything|going on|happening|done|started|trying|about to|up to|get|make`)
	alarms         = newClass("no no|oh no|whoa|woah|do not|never mind|what are you doing|are you doing|what have you done|oh god|oh shit|yikes|wtf")
	contentments   = newClass("good enough|sure enough|well enough")
	gripes         = newClass("you|wrong|no|not what|bad|mistake|wtf|omg")
	// After one of these "stop" is a noun, or somebody else's verb.
	stopLeads = newClass(`you|to|not|never|the|a|no|it|i|we|they|can|could|will|would|should|must|and|or|of|on|for|with|say|said|type|called|full|that|this|then|
		press|tap|click|hit|next|last|first|bus|pit`)
	noes = newClass("no")
	// Work names what the agent itself is doing.
	work = newClass(`it|that|this|everything|all|anything|work|yourself|what you are doing|whatever you are doing|whatever it is you are doing|whatever this is|
		what your doing|everything you are doing|doing that|doing this|doing it|doing anything|doing things|working|working on this|working on that|working on it|
		task|tasks|agents|subagents|sub-agents|operation|operations|execution|action|actions|activity|mission|madness|nonsense|shit|crap`)
	workWords = newClass(`the|your|my|of|with|whole|entire|current|last|previous|ongoing|running|further|other|any|every|thing|things|stuff|run|turn|last request|my request|that request|
		instruction|response|plan|session|conversation|agent|subagent|bot|calls|tool|tools|commands|lot|too|processing|editing|writing|coding|in progress|in your tracks|where you are|
		command|request|dead|cold|on my account|on my machine`)
	stopAsides = newClass(`now|right now|right there|there|here|right here|immediately|at once|asap|already|this instant|this second|right this second|right this instant|this minute|right away|completely|for today|
		for a second|for a sec|for a moment|for a minute|for a bit|for a while|a second|a sec|a moment|a minute|a bit|one sec|one second|one moment|one minute|
		for a min|a min|at this point|for the time being|for now|for the day`)
	// Jobs may be the agent's own work, or something that it is asked to end.
	jobs        = newClass(`deletion|deletions|deletes|cleanup|migration|deploy|deployment|push|refactor|refactoring|edits|changes|upload|delete|sync`)
	freshStarts = newClass(`you|i|we|that is|this is|it is|those are|these are|they are|why|what|wrong|do not|let me|leave|
		not that|not this|not the|not those|before you|before it|before anything|before something|before more|before this|until i|until further notice|or i|or else|while i|so i`)
	andWords    = newClass("and|, and")
	upkeepVerbs = newClass("start|restart|remove|delete|disable|rebuild|resume|recreate|relaunch|rerun|retry|reload|destroy|refund|reschedule|rebook")
	habits      = newClass(`using|being|adding|apologizing|apologising|saying|asking|checking|logging|printing|putting|calling|returning|explaining|guessing|repeating|suggesting|worrying|
		overthinking|mocking|hardcoding|ignoring|assuming|pretending|lying`)
	meddling = newClass(`messing|screwing|meddling|breaking|destroying|wrecking|ruining|wiping|nuking|trashing|erasing|spamming|processing|generating|
		making things worse|making it worse|making a mess`)
	belongings = newClass("my|our|those|these|them|all|that|this")
)
