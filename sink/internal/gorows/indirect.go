package gorows

import (
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"reflect"
	"unsafe"

	"github.com/slipway/slipway/sink/internal/native"
)

func pointer(rt reflect.Type, t *native.Type) (encoder, error) {
	elem, err := compile(rt.Elem(), t)
	return func(b *native.Block, p unsafe.Pointer) error {
		if p = *(*unsafe.Pointer)(p); p == nil {
			return t.PutNull(b)
		}
		return elem(b, p)
	}, err
}

// An anyEncoder appends values whose type is known only when they arrive.
type anyEncoder struct {
	t      *native.Type
	byType map[reflect.Type]compiled
}

type compiled struct {
	encode encoder
	slot   reflect.Value // gives a value the address that encode needs
}

func newAnyEncoder(t *native.Type) *anyEncoder {
	return &anyEncoder{t: t, byType: map[reflect.Type]compiled{}}
}

func (e *anyEncoder) put(b *native.Block, value any) error {
	if value == nil {
		return e.t.PutNull(b)
	}
	v := reflect.ValueOf(value)
	c, ok := e.byType[v.Type()]
	if !ok {
		encode, err := compile(v.Type(), e.t)
		if err != nil {
			return err
		}
		c = compiled{encode, reflect.New(v.Type()).Elem()}
		e.byType[v.Type()] = c
	}
	c.slot.Set(v)
	defer c.slot.SetZero()
	return c.encode(b, c.slot.Addr().UnsafePointer())
}

func dynamic(rt reflect.Type, t *native.Type) encoder {
	values := newAnyEncoder(t)
	return func(b *native.Block, p unsafe.Pointer) error {
		return values.put(b, reflect.NewAt(rt, p).Elem().Interface())
	}
}

// valuer serves sql.Null and its kin.
func valuer(rt reflect.Type, t *native.Type) encoder {
	values := newAnyEncoder(t)
	return func(b *native.Block, p unsafe.Pointer) error {
		v, err := reflect.NewAt(rt, p).Interface().(driver.Valuer).Value()
		if err != nil {
			return err
		}
		if reflect.TypeOf(v) == rt {
			return mismatch(rt, t)
		}
		return values.put(b, v)
	}
}

func marshalText(rt reflect.Type, t *native.Type) encoder {
	return func(b *native.Block, p unsafe.Pointer) error {
		text, err := reflect.NewAt(rt, p).Interface().(encoding.TextMarshaler).MarshalText()
		if err != nil {
			return err
		}
		return t.PutText(b, string(text))
	}
}

func marshalJSON(rt reflect.Type, t *native.Type) encoder {
	return func(b *native.Block, p unsafe.Pointer) error {
		v := reflect.NewAt(rt, p)
		if rt.Kind() == reflect.Map && v.Elem().IsNil() {
			t.PutDefault(b)
			return nil
		}
		text, err := json.Marshal(v.Interface())
		if err != nil {
			return err
		}
		return t.PutBytes(b, text)
	}
}
