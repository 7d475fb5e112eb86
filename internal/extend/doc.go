// Package extend has no code of its own. Its tests extend Slipway as a user would, with a
// catalog adapter, a resolver, a preflight check and an advisor rule.
//
// They were written from the docs alone, and take nothing but fixtures from internal
// packages. So a change that breaks one of them also breaks users' extensions.
package extend
