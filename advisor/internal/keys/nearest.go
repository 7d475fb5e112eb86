package keys

import "strings"

// Nearest returns the key that a name is most like, if any is close. typo says that it
// is so close that nothing else can have been meant.
func (f Family) Nearest(name string) (nearest string, typo bool) {
	return Nearest(name, families()[f].names)
}

// Nearest is [Family.Nearest] among any names.
func Nearest(name string, names []string) (nearest string, typo bool) {
	if len(name) > 200 {
		return "", false
	}
	lower, best, ties := strings.ToLower(name), len(name)/4+1, 0
	for _, candidate := range names {
		if gap := len(candidate) - len(name); gap > best || -gap > best {
			continue
		}
		switch d := distance(lower, strings.ToLower(candidate)); {
		case d < best:
			nearest, best, ties = candidate, d, 0
		case d == best:
			ties++
		}
	}
	if opposites.Replace(lower) == opposites.Replace(strings.ToLower(nearest)) && lower != strings.ToLower(nearest) {
		return nearest, false
	}
	// Two slips make another word of a short one, as with date and name.
	return nearest, nearest != "" && ties == 0 && (best <= 1 || best == 2 && len(differingWord(name, nearest)) >= 8)
}

// opposites makes words equal that are two slips apart, and mean the reverse of each other.
var opposites = strings.NewReplacer("min", "max", "disable", "enable")

// differingWord returns the first part of a, between dots, that b does not have there.
func differingWord(a, b string) string {
	others := strings.Split(b, ".")
	for i, word := range strings.Split(a, ".") {
		if i >= len(others) || !strings.EqualFold(word, others[i]) {
			return word
		}
	}
	return ""
}

// distance counts the letters to add, drop, change or swap with their neighbour.
func distance(a, b string) int {
	var rows [3][]int // for the letter at hand, and the two before it
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
	}
	for i := 0; i <= len(a); i++ {
		rows[0], rows[1], rows[2] = rows[2], rows[0], rows[1]
		for j := 0; j <= len(b); j++ {
			switch {
			case i == 0 || j == 0:
				rows[0][j] = i + j
			case a[i-1] == b[j-1]:
				rows[0][j] = rows[1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				rows[0][j] = 1 + min(rows[2][j-2], rows[1][j], rows[0][j-1])
			default:
				rows[0][j] = 1 + min(rows[1][j-1], rows[1][j], rows[0][j-1])
			}
		}
	}
	return rows[0][len(b)]
}
