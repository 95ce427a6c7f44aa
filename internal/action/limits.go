package action

// Limits on a call. Past any of them it is refused without being judged.
const (
	MaxPayload = 16 << 20 // bytes in one event
	MaxCommand = 1 << 20  // bytes in one shell command
	MaxNesting = 200      // levels of JSON, or of shell syntax
)
