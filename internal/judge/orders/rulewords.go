package orders

// The word classes of orders.
var (
	me         = newClass("me|my|with me|to me|for me|for my")
	meOrI      = newClass("me|my|i|asking")
	fromMe     = newClass("from me")
	byMe       = newClass("by me|past me|with me|through me")
	speakers   = newClass("i|we")
	askVerbs   = newClass("ask|asking|confirm|confirming|consult|consulting|check|checking|double check|double checking|verify|verifying|check in|checking in|talk|talking|speak|prompt|prompting")
	checkVerbs = newClass("check|double check|verify|verifying|talk|talking|speak|prompt|prompting")
	askFillers = newClass("in|back|for|it|things|everything|explicit")
	awaitVerbs = newClass("wait|waiting|await|get|getting|obtain|seek|request|require|need|you need|you require|have|hold off|pause")
	clearVerbs = newClass("run|running|clear|clearing|confirm|check|discuss|ok")
	informings = newClass(`let me know|letting me know|tell me|telling me|warn me|notify me|ping me|alert me|show me|showing me|show it to me|give me a heads up|
		let me review|let me see|let me look|let me approve|let me check|let me confirm`)
	approvals = newClass(`ok|okay|approval|explicit approval|explicit permission|explicit ok|permission|confirmation|confirmations|consent|go ahead|go|sign off|say so|green light|
		blessing|signal|word|review|thumbs up|yes|authorization|authorisation|to confirm|to approve|to say go|to say so|to review`)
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
	intentions   = newClass("if you want to|if you need to|if you have to|if you are going to|if you plan to|when you want to|whenever you want to|when you are ready to|if you are about to|for any|for every")
	provisos     = newClass("without|until|unless|before|when|if|after|once|with|except when|except if|except with")
	untils       = newClass("until")
	yets         = newClass("yet")
	withouts     = newClass("without")
	keepingBack  = newClass("committing|pushing|deploying|publishing")
	onlys        = newClass("only")
	onRequests   = newClass("on request|upon request|on my request|at my request|on my say so|on demand|except on request")
	negations    = newClass(`do not|do never|make no|take no|never|not|not to|no|no more|avoid|refrain from|stop|quit|hold off|hold off on|hold off with|i will tell you when to|i will say when to|i will let you know when to|hold all|hold any|hold back|wait to|
		you may not|you may never|you can not|you can never|you shall not|you are not to|you are never to|
		you are not allowed to|you are never allowed to|you are not permitted to|you are forbidden to|you are forbidden from|you do not have permission to|
		i do not want you to|i do not want you|i never want you to|i do not want|i would rather not|did not|i forbid you to|nothing gets|nothing is to be|nothing should be|nothing may be|
		under no circumstances|under no circumstances should you|under no circumstances are you to|under no circumstances may you|on no account`)
	soFar         = newClass("so far")
	pastNot       = newClass("did not")
	wantToBeAsked = newClass("i want to be asked|i want to be consulted|i would like to be asked|i need to be asked|i expect to be asked|i must be asked|i want a say")
	alone         = newClass("alone|untouched|be|as is|as it is|as they are|unchanged")
	delays        = newClass("hold|wait to|i will")
	idlings       = newClass("do nothing|change nothing|touch nothing|wait|hold off|hold on|hold|stand by|sit tight|read only|read only mode|stay read only|plan only|look but do not touch")
	wantToApprove = newClass("i want to approve|i need to approve|i must approve|i have to approve|i want to review|i would like to approve|i would like to review|i want to see|i want to sign off on|let me approve|let me review|i approve")
	everys        = newClass("each|every|all|any|everything")
	needs         = newClass("needs|need|requires|require|must|must have|must get")
	areForbidden  = newClass("is forbidden|are forbidden|is not allowed|are not allowed|is off limits|are off limits|is prohibited|is banned")
	keepOffs      = newClass("hands off|keep your hands off|keep off|stay out of|keep out of|stay away from|keep away from|stay off|steer clear of")
	leaves        = newClass("leave|keep")
	offLimits     = newClass("is off limits|are off limits|must not be touched|must not be changed|must not be modified|should not be touched|is not to be touched")
)
