package pricing

import (
	"math"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/market"
)

// source is the part of a prompt that a feature comes from.
type source uint8

const (
	fromModel source = iota // the bias feature
	fromHistory
	fromCategory
	fromTags
	fromRequester
	fromSize
	fromPhrases
	fromTemplate
	sourceCount
)

// feature is one non-zero element of a prompt's sparse feature vector.
type feature struct {
	// id is a hash whose remainder modulo the source count is the source.
	id    uint32
	value float32
}

func newFeature(s source, hash uint64, value float64) feature {
	return feature{id: uint32(mixHashes(hash, uint64(s)+1))/uint32(sourceCount)*uint32(sourceCount) + uint32(s), value: float32(value)}
}

func (f feature) source() source { return source(f.id % uint32(sourceCount)) }

const (
	// textSampleBytes is the number of bytes read at each end of a text, where the instructions usually are.
	textSampleBytes = 600
	maxTags         = 8
	// maxPhrases limits the work per text. Phrases are sampled by hash, so similar texts keep the same ones.
	maxPhrases = 48
	// templateWords is the number of words at each end that identify a text's template.
	templateWords = 4
	// sizeSteps is the number of size buckets per doubling.
	sizeSteps = 1.3
)

// appendFeatures appends a prompt's features, phrases last. It assumes no language and no kind of task.
func appendFeatures(features []feature, p *market.Prompt) []feature {
	var buffer [textSampleBytes]uint64
	words := appendWords(buffer[:0], p.Text[:min(len(p.Text), textSampleBytes)])
	opening := hashWords(0, words[:min(len(words), templateWords)])
	if len(p.Text) > textSampleBytes {
		words = appendWords(words, p.Text[max(len(p.Text)-textSampleBytes, textSampleBytes):])
	}
	closing := hashWords(1, words[max(len(words)-templateWords, 0):])
	phrases := samplePhrases(words)

	tags := p.Tags[:min(len(p.Tags), maxTags)]
	add := func(s source, id uint64, value float64) {
		features = append(features, newFeature(s, id, value))
	}
	add(fromModel, 0, 1)
	add(fromCategory, mixHashes(hashText(p.Category), hashText(p.Market)), 1)
	if p.Check != nil {
		add(fromTags, mixHashes(1, hashText(string(p.Check.Kind))), 1)
	}
	for _, tag := range tags {
		add(fromTags, hashText(tag), 1/math.Sqrt(float64(len(tags))))
	}
	if p.Requester != "" {
		add(fromRequester, hashText(strings.ToLower(p.Requester)), 1)
	}
	if p.History.Attempts > 0 {
		history := computeHistorySignals(p.History)
		add(fromHistory, 0, history.passes+history.fails)
	}
	// A size is interpolated between its two adjacent buckets, so that the estimate is continuous.
	size := math.Log2(float64(countInputBytes(p)+1)) * sizeSteps
	step, fraction := math.Modf(size)
	add(fromSize, uint64(step), 1-fraction)
	add(fromSize, uint64(step)+1, fraction)
	add(fromTemplate, opening, math.Sqrt2/2)
	add(fromTemplate, closing, math.Sqrt2/2)
	add(fromTemplate, mixHashes(opening, uint64(step)), 1-fraction)
	add(fromTemplate, mixHashes(opening, uint64(step)+1), fraction)
	share := 1 / math.Sqrt(float64(len(phrases)))
	for _, phrase := range phrases {
		add(fromPhrases, phrase, share)
	}
	return features
}

// packedFeatures is the form that an open prompt retains: each feature's id, followed by its value unless it is a phrase.
// The phrases come last, and their value follows from their number.
type packedFeatures []uint32

func packFeatures(features []feature) packedFeatures {
	var buffer [2 * (maxPhrases + maxTags)]uint32
	packed := buffer[:0]
	for _, f := range features {
		packed = append(packed, f.id)
		if f.source() != fromPhrases {
			packed = append(packed, math.Float32bits(f.value))
		}
	}
	return slices.Clone(packed)
}

func (packed packedFeatures) appendUnpacked(features []feature) []feature {
	for len(packed) > 0 && (feature{id: packed[0]}).source() != fromPhrases {
		features, packed = append(features, feature{packed[0], math.Float32frombits(packed[1])}), packed[2:]
	}
	value := float32(1 / math.Sqrt(float64(len(packed))))
	for _, id := range packed {
		features = append(features, feature{id, value})
	}
	return features
}

// samplePhrases overwrites words with a sample of their distinct bigrams: the highest hash of each bucket.
func samplePhrases(words []uint64) []uint64 {
	var buckets [maxPhrases]uint64
	previous := uint64(0)
	for _, word := range words {
		phrase := mixHashes(previous, word)
		buckets[phrase%maxPhrases], previous = max(buckets[phrase%maxPhrases], phrase), word
	}
	phrases := words[:0]
	for _, phrase := range &buckets {
		if phrase != 0 {
			phrases = append(phrases, phrase)
		}
	}
	return phrases
}

// appendWords appends a hash of each word and punctuation mark. Numbers of equal length hash alike, and long words are split.
func appendWords(words []uint64, text string) []uint64 {
	const maxWordBytes = 12
	for i := 0; i < len(text); {
		hash, start := uint64(hashStart), i
		for end := min(i+maxWordBytes, len(text)); i < end && wordBytes[text[i]] != 0; i++ {
			hash = (hash ^ uint64(wordBytes[text[i]])) * hashPrime
		}
		switch {
		case i > start:
			words = append(words, hash)
		case text[i] > ' ':
			words = append(words, uint64(text[i])*hashPrime)
			i++
		default:
			i++
		}
	}
	return words
}

func hashWords(hash uint64, words []uint64) uint64 {
	for _, word := range words {
		hash = mixHashes(hash, word)
	}
	return hash
}

// wordBytes folds case and digits. It is 0 for a separator.
var wordBytes = func() (table [256]byte) {
	for c := range table {
		switch {
		case c >= '0' && c <= '9':
			table[c] = '0'
		case c >= 'A' && c <= 'Z':
			table[c] = byte(c) + 'a' - 'A'
		case c >= 'a' && c <= 'z', c >= 0x80:
			table[c] = byte(c)
		}
	}
	return table
}()

func mixHashes(a, b uint64) uint64 {
	h := (a*0xd6e8feb86659fd93 ^ b*0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	return h ^ h>>31
}

func logit(p float64) float64   { return math.Log(p / (1 - p)) }
func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
