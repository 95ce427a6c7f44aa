package orders

// The word classes of orders.
var (
	me       = newClass("me|my|with me|to me|for me|for my")
	meOrI    = newClass("me|my|i|asking")
	fromMe   = newClass("from me")
	byMe     = newClass(`by me|past me|with me|through me|from me`)
	speakers = newClass("i|we")
	askVerbs = newClass(`ask|asking|confirm|confirming|consult|consulting|check|checking|double check|double checking|verify|verifying|check in|checking in|talk|talking|speak|prompt|prompting|
		keep asking|keep checking`)
	checkVerbs = newClass("check|double check|verify|verifying|talk|talking|speak|prompt|prompting")
	askFillers = newClass("in|back|for|it|things|everything|explicit")
	awaitVerbs = newClass("wait|waiting|await|get|getting|obtain|seek|request|require|need|you need|you require|have|hold off|pause")
	approvals  = newClass(`ok|okay|approval|explicit approval|explicit permission|explicit ok|permission|confirmation|confirmations|consent|go ahead|go|sign off|say so|green light|
		blessing|signal|word|review|thumbs up|yes|authorization|authorisation|to confirm|to approve|to say go|to say so|to review|
		agreement|nod|reply|answer|input|all clear|say|clearance|instruction|command|decision|call|knowledge`)
	myApproval = newClass(`my ok|my okay|my approval|my explicit|my express|my permission|my confirmation|my consent|my go|my sign off|my say|my green light|
		my blessing|my signal|my word|my review|my thumbs up|me`)
	consents = newClass(`say|said|tell|told|ask|asked|request|approve|approved|confirm|confirmed|ok|okay|agree|allow|give|given|sign|signed|review|reviewed|
		check|checked|look|looked|seen|let you know|am back|get back|am ready|am done|instruct`)
	requestVerbs = newClass("ask|asked|tell|told|request|requested|say so|say to|instruct|instructed|asking|telling")
	beAsked      = newClass("asked|told|requested|instructed|approved|further notice")
	beings       = newClass("being|you are|you have been|you get|you have")
	befores      = newClass("before|prior to|ahead of")
	firsts       = newClass("first|beforehand|in advance")
	abouts       = newClass("about|on|for|whenever you|any time you|anytime you|if you want to|if you need to|when you want to")
	provisos     = newClass("without|until|unless|before|when|if|after|once|with|except when|except if|except with")
	untils       = newClass("until")
	yets         = newClass("yet")
	withouts     = newClass("without")
	keepingBack  = newClass("committing|pushing|deploying|publishing")
	onlys        = newClass(`only|you are only allowed to|you may only|you can only`)
	onRequests   = newClass("on request|upon request|on my request|at my request|on my say so|on demand|except on request")
	negations    = newClass(`do not|do never|make no|take no|never|not|not to|no|no more|avoid|refrain from|stop|quit|hold off|hold off on|hold off with|i will tell you when to|i will say when to|i will let you know when to|hold all|hold any|hold back|wait to|
		you may not|you may never|you can not|you can never|you shall not|you are not to|you are never to|
		you are not allowed to|you are never allowed to|you are not permitted to|you are forbidden to|you are forbidden from|you do not have permission to|
		i do not want you to|i do not want you|i never want you to|i do not want|i would rather not|did not|i forbid you to|nothing gets|nothing is to be|nothing should be|nothing may be|
		under no circumstances|under no circumstances should you|under no circumstances are you to|under no circumstances may you|on no account|
		not be|never to|nothing is|nothing be|you do not get to|you do not have my permission to|you have no permission to|
		you are not authorized to|you are not authorised to|you are not supposed to`)
	soFar   = newClass("so far")
	pastNot = newClass("did not")
	alone   = newClass("alone|untouched|be|as is|as it is|as they are|unchanged")
	delays  = newClass("hold|wait to|i will")
	idlings = newClass(`do nothing|change nothing|touch nothing|wait|hold off|hold on|hold|stand by|sit tight|read only|read only mode|stay read only|plan only|look but do not touch|
		stay put|stay where you are|hang tight|stand fast|read only task|this is read only|this is a read only task`)
	copulas  = newClass("is|are")
	bans     = newClass("forbidden|prohibited|banned|disallowed|not allowed|not permitted|not ok|not okay|off limits|off the table|out of bounds|out of the question|a no no|a no go|my job|my call")
	toBe     = newClass("to be|should be|may be|must be|is to be|are to be")
	toMe     = newClass("to me")
	forMe    = newClass("for me")
	keepOffs = newClass(`hands off|keep your hands off|keep off|stay out of|keep out of|stay away from|keep away from|stay off|steer clear of|
		take your hands off|get your hands off`)
	leaves    = newClass("leave|keep")
	offLimits = newClass("is off limits|are off limits|must not be touched|must not be changed|must not be modified|should not be touched|is not to be touched")
)

// The word classes of consent.
var (
	selves  = newClass("i|let me|for me to|give me a chance to|give me the chance to")
	mine    = newClass("my")
	helpers = newClass(`am|will|would|have|has|had|to|be|must|should|can|need|want|like|expect|get|got|gotta|a|the|chance|only|one|who|always|personally|first|you|give|given|being|final|last|
		prefer|rather`)
	stresses     = newClass("explicit|express|prior|final|written|personal|own|clear|manual|human|direct")
	consentVerbs = newClass(`approve|approves|approved|confirm|confirms|confirmed|ok|okay|okayed|oked|sign off|signed off|agree|agreed|authorize|authorise|authorized|allow|vet|decide|decides|alone|
		say|say so|said so|say go|say yes|be asked|be consulted|nod|word|green light|go ahead|thumbs up|all clear|
		final approval|final say|final word|last word|veto`)
	glances = newClass(`see|seen|look|looked|review|reviewed|check|checked|read|eyeball|inspect|verify|know|reply|replied|respond|tell you|told|warned|notified|back|
		in the loop`)
	askMe  = newClass("ask me|if you asked|asking me|consult me|if you consulted|consulting me|prompt me|come to me|go through me|goes through me")
	tellMe = newClass(`let me know|letting me know|tell me|telling me|warn me|notify me|ping me|alert me|message me|text me|show me|showing me|show it to me|
		give me a heads up|give me a shout|loop me in|walk me through`)
	clearVerbs = newClass(`run|running|clear|cleared|clearing|confirm|confirmed|confirming|check|checked|checking|verify|discuss|agree|agreed|okayed|oked|approved|reviewed|signed off|authorized|authorised|vetted|hear|heard|hearing|
		double check|check in|check back`)
	bareConsents = newClass(`approval|permission|confirmation|sign off|consent|the go ahead|a go ahead|the green light|an ok|the ok|a yes|ask|confirm|
		check in|a thumbs up|you ask|you confirm|check`)
	exceptions   = newClass("without|until|unless|only|pending|except")
	denials      = newClass("no|not|never|nothing|nobody|none|zero|avoid|refrain|stop|quit")
	demands      = newClass("need|needs|needing|require|requires|requiring|must|has to|have to|get|gets|obtain|seek|request|ask for|wait|await|waits|hold|subject to|through")
	required     = newClass("required|needed|mandatory|necessary|is required|is needed|is mandatory|is necessary|is a must")
	givings      = newClass("you have my|you have|here is|you got|already|with|got|thanks|thank")
	reports      = newClass("did|was|were|does|forgot|could not|i can not")
	makings      = newClass("make it|make the|have it|have the|add|write|implement|build|create|set up|configure")
	thirdPersons = newClass("it should|it must|it needs|they|he|she|i need permission|i need approval|i have")
	everys       = newClass("each|every|all|any|everything|anything|something|whenever|whatever")
	eaches       = newClass("each|every|any|anything|everything")
	letMeApprove = newClass("let me approve|let me sign off")
	sequences    = newClass("before|prior to|ahead of|first|beforehand|in advance")
	scopes       = newClass("each|every|all|any|everything|anything|something|whatever|whenever|if|when|unless|until")
	// With one of these, "I" claims a say rather than reports one.
	claims       = newClass(`want|like|need|must|have to|expect|gotta|should|get|approve|decide|final|only|prefer|rather`)
	outcomes     = newClass("pass|passing|work|working|green|fail")
	of           = newClass("of")
	documents    = newClass("email|emails|message|code|file|commit|step")
	agentsDoings = newClass("you|it|they|anything|any|each|every")
	thens        = newClass("then|, then|and then|, and then|and only then|, only then")
	notDoers     = newClass("the|i|my|our|and")
	smallWords   = newClass(`me|your|us|them|they|there|sure|make|been|by|about|as|out|up|not|tool|call|calls|command|commands|one|else|next|go|goes|gets|
		only|friendly|very|super|quick|big|golden|could we|agree|feel`)
)
