package krb

import (
	"encoding/binary"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/types"
)

// Marshal returns a ticket cache as a file of MIT's version 4, which Java reads too.
// gokrb5 can only read one.
func Marshal(cache *credentials.CCache) []byte {
	w := writer{5, 4, 0, 0} // the version, and an empty header
	w.principal(cache.DefaultPrincipal.Realm, cache.DefaultPrincipal.PrincipalName)
	for _, c := range cache.Credentials {
		w.principal(c.Client.Realm, c.Client.PrincipalName)
		w.principal(c.Server.Realm, c.Server.PrincipalName)
		w = binary.BigEndian.AppendUint16(w, uint16(c.Key.KeyType))
		w.counted(c.Key.KeyValue)
		if c.StartTime.IsZero() {
			c.StartTime = c.AuthTime
		}
		for _, t := range []time.Time{c.AuthTime, c.StartTime, c.EndTime, c.RenewTill} {
			w.number(int(max(t.Unix(), 0)))
		}
		var flags [4]byte
		copy(flags[:], c.TicketFlags.Bytes)
		w = append(append(w, 0), flags[:]...) // it is not for user-to-user
		w.number(0)                           // addresses
		w.number(0)                           // authorization data
		w.counted(c.Ticket)
		w.counted(nil) // a second ticket
	}
	return w
}

type writer []byte

func (w *writer) number(n int) { *w = binary.BigEndian.AppendUint32(*w, uint32(n)) }

func (w *writer) counted(data []byte) {
	w.number(len(data))
	*w = append(*w, data...)
}

func (w *writer) principal(realm string, name types.PrincipalName) {
	w.number(int(name.NameType))
	w.number(len(name.NameString))
	w.counted([]byte(realm))
	for _, part := range name.NameString {
		w.counted([]byte(part))
	}
}
