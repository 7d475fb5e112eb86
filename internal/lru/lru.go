// Package lru is a map that is bounded in bytes.
package lru

import (
	"container/list"
	"sync"
)

// A Map drops the values that were used longest ago. It is safe for concurrent use.
type Map[K comparable, V any] struct {
	limit int64

	mu      sync.Mutex
	bytes   int64
	order   list.List // of entry[K, V], the most recent first
	entries map[K]*list.Element
}

type entry[K, V any] struct {
	key   K
	value V
	bytes int64
}

// overhead is about what the map and the list spend on one entry.
const overhead = 192

// New returns a Map that holds at most limit bytes.
func New[K comparable, V any](limit int64) *Map[K, V] {
	return &Map[K, V]{limit: limit, entries: map[K]*list.Element{}}
}

// Get returns a key's value, and counts as a use of it.
func (m *Map[K, V]) Get(key K) (value V, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, ok := m.entries[key]
	if !ok {
		return value, false
	}
	m.order.MoveToFront(e)
	return e.Value.(entry[K, V]).value, true
}

// Put stores a value that takes so many bytes with its key. One that is over the
// limit by itself is not stored, and pushes no other out.
func (m *Map[K, V]) Put(key K, value V, bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(key)
	if bytes += overhead; bytes > m.limit {
		return
	}
	m.entries[key] = m.order.PushFront(entry[K, V]{key, value, bytes})
	for m.bytes += bytes; m.bytes > m.limit; {
		m.remove(m.order.Back().Value.(entry[K, V]).key)
	}
}

// Delete removes a key.
func (m *Map[K, V]) Delete(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(key)
}

// Clear removes all keys.
func (m *Map[K, V]) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.entries)
	m.order.Init()
	m.bytes = 0
}

// Bytes returns how much the Map holds.
func (m *Map[K, V]) Bytes() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.bytes
}

func (m *Map[K, V]) remove(key K) {
	if e, ok := m.entries[key]; ok {
		m.bytes -= m.order.Remove(e).(entry[K, V]).bytes
		delete(m.entries, key)
	}
}
