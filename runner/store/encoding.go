package store

import "encoding/json"

// Encode returns the JSON of one of Sluice's own values. Only a bug can make that fail.
func Encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Decode reads what Encode wrote. Nothing at all is the zero value.
func Decode[T any](data []byte) (value T, err error) {
	if len(data) > 0 {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}
