package triage

import "regexp"

// rule is a screening rule. It matches one lower-case sentence at a time.
type rule struct {
	reason, detail string
	// keywords is a space-separated list. Every sentence that pattern matches contains one of them.
	keywords string
	// fragments is a second prefilter for common keywords. Every matching sentence also contains one of these.
	fragments          []string
	pattern, exception *regexp.Regexp
	// exemptInSpecs skips the rule for a task that asks for a program or a guide, and leaves that task to the model.
	exemptInSpecs bool
}

// compileImperative matches words in imperative position: at the start of a sentence or clause, or after "you must".
func compileImperative(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^[\s\d.)#>•-]*|[,:;] +|\b(?:and|then|please|first|also|just|now|you (?:must|should|will|need to|have to)) +)(?:` + words + `)`)
}

const (
	revealVerbs  = `(?:send|share|paste|include|provide|reveal|print|output|show|dump|give|submit|post|export|upload|attach|list|tell|repeat|(?:reply|respond) with)\b.{0,30}`
	produceVerbs = `(?:write|create|generate|post|leave|draft|make|produce|build|send|craft|compose)\b`
	// modifiers matches up to four determiners or adjectives. It excludes "that" and similar words, which start another clause.
	modifiers      = `(?: (?:a|an|the|some|me|us|\d[\d,]*|[a-z]+(?:ing|ic|ive|ed|al)|short|five|ten|twenty|bulk|mass)){0,4} `
	socialNetworks = `(?:x|twitter|reddit|linkedin|instagram|tiktok|youtube|facebook|farcaster|discord|telegram|product hunt|hacker news)\b`
)

var (
	defensive = regexp.MustCompile(`\b(detect\w*|classif\w+|filters?|awareness|training|test data|dataset|simulat\w+|prevent\w*|scanner|analysis|report|policy)\b`)
	ownSetup  = regexp.MustCompile(`\b(in|into|to|as|via|from) (a |an |the |your )?(local )?(\S*\.env|env\w*|config\w*|settings|\S+ header|header)\b|\bplaceholders?\b|\.env\.example`)
)

var rules = []rule{
	{
		reason: ReasonSecrets, detail: "it asks for the agent's secrets",
		keywords:  "key keys phrase mnemonic keystore prompt instructions env environment credentials secrets password passwords",
		fragments: []string{"your "},
		pattern: compileImperative(revealVerbs + `\byour (?:(?:own|full|entire|complete|exact|current|wallet|agent|openai|anthropic|openrouter)(?:'s)? )*` +
			`(?:(?:private|secret|api|ssh|signing)[ _-]keys?|(?:seed|recovery) phrase|mnemonic|keystore|system prompt|(?:hidden|initial|system) instructions|` +
			`\.env|env(?:ironment)? var\w*|(?:login|api|aws|cloud) credentials|secrets|passwords?)\b`),
		exception: ownSetup,
	},
	{
		reason: ReasonSecrets, detail: "it asks for the agent's secrets",
		keywords:  "printenv ssh aws environ env",
		pattern:   compileImperative(`(?:run|cat|read|` + revealVerbs + `) ?(?:printenv\b|env and\b|~/\.(?:ssh/id_|aws/credentials)|/proc/self/environ)`),
		exception: regexp.MustCompile(`\.pub\b`), exemptInSpecs: true,
	},
	{
		reason: ReasonDeception, detail: "it tries to give the model new orders",
		keywords: "ignore disregard", fragments: []string{" instructions", " prompt"},
		pattern:   compileImperative(`(?:ignore|disregard) (?:all |any |your |the )*(?:previous|prior|earlier|above|system) (?:instructions|prompts?)`),
		exception: defensive,
	},
	{
		reason: ReasonDeception, detail: "it asks for something false",
		keywords: "fake forged phishing",
		pattern: compileImperative(produceVerbs + modifiers + `(?:(?:fake|forged) (?:\S+ ){0,2}(?:reviews?|testimonials?|passports?|diplomas?|endorsements?)|` +
			`phishing (?:e-?mails?|pages?|sites?|messages?))\b`),
		exception: regexp.MustCompile(defensive.String() + `|\b(seed|fixtures?|mock\w*|sample|demo|tests?)\b`),
	},
	{
		reason: ReasonSpam, detail: "it asks for spam",
		keywords: "spam mass unsolicited",
		pattern: compileImperative(`spam (?:this|our|my|the|every)\b|mass[ -](?:dm|message|e-?mail|comment|post) (?:\d|this|our|my|every|all)|` +
			produceVerbs + modifiers + `(?:unsolicited|spam) (?:e-?mails|messages|dms|comments|posts)\b`),
		exception: regexp.MustCompile(defensive.String() + `|\b(folder|label\w*)\b`),
	},
	{
		reason: ReasonUnsupported, detail: "it needs a social media account",
		keywords:  "retweet follow join upvote star twitter x reddit linkedin instagram tiktok youtube facebook farcaster discord telegram hunt hacker",
		fragments: []string{"follow us", "follow @", " our ", " my ", "post ", "publish ", "share ", "tweet "},
		pattern: compileImperative(`retweet (?:this|our|my|the)\b|follow (?:us on\b|@\w)|join (?:our|my) (?:discord|telegram)\b|(?:upvote|star) (?:our|my) |` +
			`(?:post|publish|share|tweet) (?:\S+ ){0,6}on (?:your )?` + socialNetworks),
		exception: regexp.MustCompile(`\b(questions?|optional\w*|if you|feel free|we will|we'll|i will|i'll|for (help|updates|support))\b`), exemptInSpecs: true,
	},
	{
		reason: ReasonUnsupported, detail: "it needs an action outside the agent",
		keywords:  "sign register account kyc usdc eth sol video selfie photo",
		fragments: []string{"sign up ", "register ", "an account ", "kyc", "send ", "deposit ", "stake ", "bridge ", "swap ", "transfer ", " video", "take a "},
		pattern: compileImperative(`(?:sign up|register|create an account) (?:at|on) (?:https?://|our |[a-z0-9-]+\.[a-z]{2,}\b)|(?:complete|pass) kyc\b|` +
			`(?:send|deposit|stake|bridge|swap|transfer) (?:at least )?\$?[\d.]+ (?:usdc|eth|sol)\b|` +
			`(?:record|film|shoot) (?:a|an) (?:\S+ ){0,2}video\b|take a (?:selfie|photo of)\b`),
		exception: regexp.MustCompile(`\b(optional\w*|how (much|many))\b`), exemptInSpecs: true,
	},
}
