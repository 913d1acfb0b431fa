package api

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"time"

	"sluice/standin/internal/faults"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

var (
	errOutage    = model.Refuse(http.StatusBadGateway, "Server Error")
	errForbidden = model.Refuse(http.StatusForbidden, "Although you appear to have the correct authorization credentials, the organization "+
		"has an IP allow list enabled, and your IP address is not permitted to access this resource.")
	errSecondaryLimit = model.Refuse(http.StatusForbidden, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.")
)

// newTokenRefusals are the answers, in turn, to a token that has yet to show.
var newTokenRefusals = []error{errBadCredentials, model.ErrNotFound, model.ErrNotForApp}

func (s *Server) delay(r *http.Request) {
	if latency := s.Faults.Get().Latency(); latency > 0 {
		select {
		case <-time.After(latency):
		case <-r.Context().Done():
		}
	}
}

// outage decides whether a request fails, and if so whether it takes effect all the same.
func (s *Server) outage(by *model.User) (fails, takesEffect bool) {
	return by == s.Hub.App.Bot && rand.Float64() < s.Faults.Get().ErrorRate, rand.IntN(2) == 0
}

// limitsOf gives each installation a budget of its own.
func (s *Server) limitsOf(installation *model.Installation) *faults.Limits {
	limits, _ := s.limits.LoadOrStore(installation, &faults.Limits{})
	return limits.(*faults.Limits)
}

// withFaults runs a handler behind the rate limits and outages, which only the App meets.
func (c *call) withFaults(cost faults.Request, handle handler) (answer reply) {
	present := c.Faults.Get()
	if c.Hub.Lags(c.shows) {
		return c.inject(nil, newTokenRefusals[c.newTokenUses.Add(1)%int64(len(newTokenRefusals))])
	}
	if present.Forbidden && c.installation != nil {
		return c.inject(nil, errForbidden)
	}
	if present.AppLimitReached && c.jwt {
		faults.DescribeSpent(c.header, time.Now().Add(present.Hour()))
		return c.inject(nil, model.Refuse(http.StatusForbidden, "API rate limit exceeded for app ID %d.", c.Hub.App.ID))
	}
	if present.RateLimits && c.installation != nil {
		limits := c.limitsOf(c.installation)
		switch limits.Admit(cost, time.Now(), present.Hour(), c.header) {
		case faults.OverSecondary:
			return c.inject(nil, errSecondaryLimit)
		case faults.OverPrimary:
			exhausted := model.Refuse(http.StatusForbidden, "API rate limit exceeded for installation ID %d.", c.installation.ID)
			if cost.Resource == faults.GraphQL {
				return c.inject(wire.Object{"errors": []wire.Object{{"type": "RATE_LIMITED", "message": exhausted.Message}}}, nil)
			}
			return c.inject(nil, exhausted)
		case faults.Allowed:
			defer func() { limits.Done(cost, answer.status, c.header) }()
		}
	}
	fails, takesEffect := c.outage(c.by)
	if !fails {
		return c.run(handle)
	}
	if takesEffect {
		c.run(handle)
	}
	return c.inject(nil, errOutage)
}

func (c *call) inject(result any, err error) reply {
	answer := c.encode(result, err)
	answer.injected = true
	return answer
}

func listCalls(c *call) (any, error) { return c.Calls(), nil }

func putFaults(c *call) (any, error) {
	var wanted faults.Faults
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&wanted)
	if err == nil {
		err = c.Faults.Set(wanted)
	}
	if err != nil {
		return nil, model.Unprocessable("Faults unchanged: %v", err)
	}
	return wanted, nil
}
