package verifier

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/autoagent/autoagent/market"
)

// maxDigits bounds a number's length, since parsing time is quadratic in it.
const maxDigits = 1000

const (
	currencySyntax = `(?:(?:\b[A-Z]{1,2})?\p{Sc}|USDC?|EUR|GBP)`
	// digitsSyntax matches digits with any separators; parseDigits decides what those mean.
	digitsSyntax = `(?:\d{1,3}(?:[ '_]\d{3})+\b(?:[.,]\d+)*|\d+(?:[.,]\d+)*|\B\.\d+)`
)

var (
	// expectedNumberPattern allows commas only between thousands, so that 10,50 is not read as 1050.
	expectedNumberPattern = regexp.MustCompile(`^-?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?|\.\d+)$`)

	// notationReplacer reduces Unicode, LaTeX and Markdown notation to plain text.
	notationReplacer = strings.NewReplacer(
		"− ", " -", "−", " -", "–", "-", "‐", "-", "‑", "-", "‒", "-", "﹣", "-", "⁄", "/", "∕", "/", "’", "'",
		"\u00a0", " ", "\u2009", " ", "\u202f", " ", "{,}", ",", `\!`, "", `\,`, " ", `\$`, "$", `\%`, "%",
		`\times`, "×", `\cdot`, "×", "·", "×", `\pi`, "π", `\pm`, "±", `\sqrt`, "√", `\left`, "", `\right`, "", "`", "",
	)
	latexFractionPattern  = regexp.MustCompile(`(\d ?)?\\[dt]?frac(?:\{ *(-?[\d.,]+) *\}|(\d))(?:\{ *(-?[\d.,]+) *\}|(\d))`)
	vulgarFractionPattern = regexp.MustCompile(`(\d ?)?[¼-¾⅐-⅞]`)
	superscriptPattern    = regexp.MustCompile(`[⁺⁻]?[⁰¹²³⁴-⁹]+`)
	firstDigitsPattern    = regexp.MustCompile(`\d|\B\.\d`)

	// negativePrefixPattern matches the text before a negative number. A hyphen that joins a word, or
	// that a space follows as in a list, is not a sign.
	negativePrefixPattern = regexp.MustCompile(`(?:(?:^|[^\pL-]|` + currencySyntax + `)-|(?i:\b(?:minus|negative)) )[*_]*(?:` + currencySyntax + ` ?)?[*_]*$`)
	currencyPrefixPattern = regexp.MustCompile(currencySyntax + ` ?-?$`)
	accountingPattern     = regexp.MustCompile(`^\s*(?:\(` + currencySyntax + `|` + currencySyntax + ` ?\()[\d.,]+\)\s*$`)
	operatorPrefixPattern = regexp.MustCompile(`(?:[√±]|\+/-|\bsqrt|\\[dt]?frac\{[^{}]*|π ?/)[ ({]*$`)

	mixedFractionPattern = regexp.MustCompile(`^(\d+)(?: | and )(\d+)/(\d+)`)
	digitsPattern        = regexp.MustCompile(`^` + digitsSyntax)
	denominatorPattern   = regexp.MustCompile(`^ ?/ ?(-?)(` + digitsSyntax + `)`)
	exponentPattern      = regexp.MustCompile(`^(?:[eE] ?([-+]\d{1,4})|[eE](\d{1,4})| ?[×x*] ?10(?:\^|\*\*)[({]? ?([-+]?\d{1,4})[)}]?)`)
	scalePattern         = regexp.MustCompile(`^(?:[ -]?(?i:hundred|thousand|million|billion|trillion)|k|bn)\b`)
	currencyScalePattern = regexp.MustCompile(`^[KMB]\b`)
	percentPattern       = regexp.MustCompile(`^ ?(?:%|(?i:per ?cent\b))`)
	// continuationPattern matches what makes the preceding digits part of an expression, a range, a date or a time.
	continuationPattern = regexp.MustCompile(`^(?:\d|[.,]\d|\^|\*\*\d| ?[π√]| *(?:[-+×x*/÷±]|to|or) *\(?` + currencySyntax + `?\.?\d|:0?[1-9]| and a half\b)`)

	scaleExponents = map[string]string{
		"hundred": "2", "thousand": "3", "k": "3", "million": "6", "m": "6", "billion": "9", "bn": "9", "b": "9", "trillion": "12",
	}
	// A comma is a thousands separator in Western or Indian groups, and otherwise a decimal comma.
	decimalPointPattern = regexp.MustCompile(`^(?:\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?$`)
	decimalCommaPattern = regexp.MustCompile(`^(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?$`)
)

func validateNumber(check market.Check) error {
	if len(check.Expected) > maxDigits || !expectedNumberPattern.MatchString(strings.TrimSpace(check.Expected)) {
		return fmt.Errorf(`"expected" is %s; write a plain number with a point for decimals, such as "1234.5"`, quoteExcerpt(check.Expected))
	}
	return nil
}

func verifyNumber(_ context.Context, check market.Check, answer string) (Verdict, error) {
	text := normalizeNotation(answer)
	span := firstDigitsPattern.FindStringIndex(text)
	if span == nil {
		return failf("The answer has no number in it. Give the result in digits."), nil
	}
	const maxPrefixBytes = 64
	prefix, suffix := text[max(span[0]-maxPrefixBytes, 0):span[0]], text[span[0]:min(span[0]+4*maxDigits, len(text))]
	value, rest := parseMagnitude(suffix, currencyPrefixPattern.MatchString(prefix))
	afterPercent := rest[len(percentPattern.FindString(rest)):]
	if value == nil || operatorPrefixPattern.MatchString(prefix) || continuationPattern.MatchString(afterPercent) {
		return failf("The first number in the answer, at %s, is not a single value. Give the result first, as one number.", quoteExcerpt(suffix)), nil
	}
	literal := suffix[:len(suffix)-len(afterPercent)]
	if negativePrefixPattern.MatchString(prefix) || accountingPattern.MatchString(text) {
		value, literal = value.Neg(value), "-"+literal
	}
	expected, _ := new(big.Rat).SetString(strings.ReplaceAll(strings.TrimSpace(check.Expected), ",", "")) // validateNumber has accepted it.
	// 60% answers both "what percentage" (60) and "what fraction" (0.6).
	if value.Cmp(expected) == 0 || afterPercent != rest && value.Cmp(expected.Mul(expected, big.NewRat(100, 1))) == 0 {
		return Verdict{Pass: true}, nil
	}
	return failf("The first number in the answer, %s, is not the expected one. Put no other number before the result.", quoteExcerpt(literal)), nil
}

// normalizeNotation rewrites fractions as "1 1/2", superscripts as "^2", and signs and separators in ASCII.
func normalizeNotation(text string) string {
	text = vulgarFractionPattern.ReplaceAllStringFunc(width.Fold.String(text), func(match string) string {
		if match[0] <= '9' {
			return match[:1] + " " + norm.NFKC.String(strings.TrimSpace(match[1:]))
		}
		return norm.NFKC.String(match)
	})
	text = superscriptPattern.ReplaceAllStringFunc(text, func(match string) string { return "^" + norm.NFKC.String(match) })
	return latexFractionPattern.ReplaceAllStringFunc(notationReplacer.Replace(text), func(match string) string {
		groups := latexFractionPattern.FindStringSubmatch(match)
		return strings.TrimSpace(strings.TrimSpace(groups[1]) + " " + groups[2] + groups[3] + "/" + groups[4] + groups[5])
	})
}

// parseMagnitude parses the unsigned number at the start of text, with its fraction, exponent and scale word.
// The value is nil if the number is malformed.
func parseMagnitude(text string, isCurrency bool) (value *big.Rat, rest string) {
	consume := func(pattern *regexp.Regexp) []string {
		groups := pattern.FindStringSubmatch(text)
		if groups != nil {
			text = text[len(groups[0]):]
		}
		return groups
	}
	multiplyByPowerOfTen := func(exponent string) {
		factor, _ := new(big.Rat).SetString("1e" + exponent)
		value.Mul(value, factor)
	}
	if mixed := consume(mixedFractionPattern); mixed != nil {
		whole, fraction := parseDigits(mixed[1]), divide(parseDigits(mixed[2]), parseDigits(mixed[3]))
		if whole != nil && fraction != nil {
			value = whole.Add(whole, fraction)
		}
	} else if digits := consume(digitsPattern); digits != nil {
		value = parseDigits(digits[0])
		if denominator := consume(denominatorPattern); denominator != nil {
			value = divide(value, parseDigits(denominator[2]))
			if value != nil && denominator[1] == "-" {
				value.Neg(value)
			}
		}
	}
	if value == nil {
		return nil, text
	}
	if exponent := consume(exponentPattern); exponent != nil {
		multiplyByPowerOfTen(cmp.Or(exponent[1:]...))
	}
	if isCurrency && currencyScalePattern.MatchString(text) { // Without a currency, K and M are units.
		multiplyByPowerOfTen(scaleExponents[strings.ToLower(consume(currencyScalePattern)[0])])
	}
	for scale := consume(scalePattern); scale != nil; scale = consume(scalePattern) {
		multiplyByPowerOfTen(scaleExponents[strings.ToLower(strings.TrimLeft(scale[0], " -"))])
	}
	return value, text
}

// parseDigits parses text that digitsSyntax matches. It returns nil if the separators fit no convention.
func parseDigits(text string) *big.Rat {
	text = strings.NewReplacer(" ", "", "'", "", "_", "").Replace(text)
	switch {
	case len(text) > maxDigits:
		return nil
	case decimalPointPattern.MatchString(text):
		text = strings.ReplaceAll(text, ",", "")
	case decimalCommaPattern.MatchString(text):
		text = strings.NewReplacer(".", "", ",", ".").Replace(text)
	default:
		return nil
	}
	value, _ := new(big.Rat).SetString(text)
	return value
}

// divide returns nil if an operand is nil or the denominator is zero.
func divide(numerator, denominator *big.Rat) *big.Rat {
	if numerator == nil || denominator == nil || denominator.Sign() == 0 {
		return nil
	}
	return numerator.Quo(numerator, denominator)
}
