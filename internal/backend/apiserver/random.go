package apiserver

import (
	"encoding/binary"
	"encoding/hex"
	"hash/fnv"
	"math/rand/v2"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// random draws UIDs and names. Each subject has a sequence of its own, so what an object gets does
// not depend on what else was created first.
type random struct {
	seed  uint64
	mu    sync.Mutex
	draws map[uint64]uint64
}

func newRandom(seed int64) *random { return &random{seed: uint64(seed), draws: map[uint64]uint64{}} }

func (r *random) source(subject string) *rand.Rand {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(subject))
	key := hash.Sum64()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.draws[key]++
	const oddMultiplier = 0x9e3779b97f4a7c15 // It spreads neighbouring seeds and draws apart.
	return rand.New(rand.NewPCG(key+r.draws[key]*oddMultiplier, (r.seed+1)*oddMultiplier))
}

func (r *random) below(n int) int { return r.source("").IntN(n) }

// uid returns a version 4 UUID.
func (r *random) uid(subject string) types.UID {
	source := r.source(subject)
	raw := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, source.Uint64()), source.Uint64())
	raw[6], raw[8] = raw[6]&0x0f|0x40, raw[8]&0x3f|0x80
	text := hex.EncodeToString(raw)
	return types.UID(text[:8] + "-" + text[8:12] + "-" + text[12:16] + "-" + text[16:20] + "-" + text[20:])
}

// name completes a generateName prefix.
func (r *random) name(subject, prefix string) string {
	const (
		alphabet  = "bcdfghjklmnpqrstvwxz2456789"
		suffix    = 5
		maxPrefix = 63 - suffix
	)
	name := []byte(prefix[:min(len(prefix), maxPrefix)])
	source := r.source(subject + "*" + string(name))
	for range suffix {
		name = append(name, alphabet[source.IntN(len(alphabet))])
	}
	return string(name)
}
