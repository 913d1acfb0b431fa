package workflow

// Spending is what an agent's job has used so far. Its outcome gives the whole.
type Spending struct {
	Ticket
	Cost Cost `json:"cost"`
}

func (e Spending) apply(*step) {}
