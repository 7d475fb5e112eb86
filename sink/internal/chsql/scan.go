package chsql

import (
	"errors"
	"strconv"
	"strings"
)

// A Kind is a class of tokens.
type Kind int

// The kinds of token.
const (
	Word    Kind = iota // a keyword, number or bare identifier
	Quoted              // an identifier in backticks or double quotes
	Literal             // a string
	Symbol              // any other single byte
)

// A Token is one lexical element, with quotes and escapes resolved.
type Token struct {
	Kind       Kind
	Text       string
	Start, End int // byte offsets in the source
}

// Is reports whether the token is the given keyword or symbol.
func (t Token) Is(text string) bool { return (t.Kind == Word || t.Kind == Symbol) && t.Text == text }

// IsName reports whether the token can be an identifier.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Quoted }

// Scan splits SQL as the server prints it, which is without comments.
func Scan(sql string) ([]Token, error) {
	var tokens []Token
	for i := 0; i < len(sql); {
		t := Token{Kind: Symbol, Text: sql[i : i+1], Start: i, End: i + 1}
		switch c, word := sql[i], wordEnd(sql[i:]); {
		case c <= ' ':
			i++
			continue
		case word > 0:
			t.Kind, t.Text, t.End = Word, sql[i:i+word], i+word
		case c == '\'' || c == '`' || c == '"':
			text, n, err := unquote(sql[i:])
			if err != nil {
				return nil, err
			}
			t.Kind, t.Text, t.End = Quoted, text, i+n
			if c == '\'' {
				t.Kind = Literal
			}
		}
		tokens, i = append(tokens, t), t.End
	}
	return tokens, nil
}

// Arguments splits what stands in the parentheses that tokens begins with at
// its own commas, and returns what follows them.
func Arguments(tokens []Token) (args [][]Token, rest []Token, ok bool) {
	if len(tokens) == 0 || !tokens[0].Is("(") {
		return nil, tokens, false
	}
	depth, from := 0, 1
	for i, t := range tokens {
		switch {
		case t.Is("(") || t.Is("["):
			depth++
		case t.Is(",") && depth == 1:
			args, from = append(args, tokens[from:i]), i+1
		case t.Is(")") || t.Is("]"):
			if depth--; depth == 0 {
				if i > 1 {
					args = append(args, tokens[from:i])
				}
				return args, tokens[i+1:], true
			}
		}
	}
	return nil, tokens, false
}

// unquote reads the quoted text that s begins with, and returns its length in s.
func unquote(s string) (string, int, error) {
	var out []byte
	for i := 1; i < len(s); i++ {
		switch c := s[i]; {
		case c == s[0] && (i+1 == len(s) || s[i+1] != c):
			return string(out), i + 1, nil
		case c == s[0]:
			out, i = append(out, c), i+1
		case c == '\\' && i+3 < len(s) && s[i+1] == 'x':
			n, err := strconv.ParseUint(s[i+2:i+4], 16, 8)
			if err != nil {
				return "", 0, errors.New(`bad \x escape`)
			}
			out, i = append(out, byte(n)), i+3
		case c == '\\' && i+1 < len(s):
			i++
			if k := strings.IndexByte("abfnrtv0", s[i]); k >= 0 {
				out = append(out, "\a\b\f\n\r\t\v\x00"[k])
			} else {
				out = append(out, s[i])
			}
		default:
			out = append(out, c)
		}
	}
	return "", 0, errors.New("a quote is not closed")
}

func wordEnd(s string) int {
	for i := range len(s) {
		if c := s[i]; c != '_' && c < 0x80 && !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'z') {
			return i
		}
	}
	return len(s)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isASCII(s string) bool { return !strings.ContainsFunc(s, func(r rune) bool { return r >= 0x80 }) }
