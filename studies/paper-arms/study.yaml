# The paper's nine arms: 22 searches, 1,320 designs.
# As in the paper, selection uses the ID family, and every design is measured under C2 as well.
# The paper gives four of the six per-task arms a third run without naming them; we take Walker and DownStepper.
name: paper-arms
question: How much of a body's restricted-control competence does task reward reveal, and what does selecting on competence change?
tasks: Walker-v0
seeds: [0, 1]
recipe: baseline
family: [ID, C2]
arms:
  reward:
    tasks: [Walker-v0, DownStepper-v0]
    seeds: [0, 1, 2]
  competence:
    tasks: [Walker-v0, DownStepper-v0]
    seeds: [0, 1, 2]
  reward-carrier: {selection: reward, tasks: Carrier-v0}
  competence-carrier: {selection: competence, tasks: Carrier-v0}
  weighted:
  # The paper's first floor, which left almost nothing feasible. It does not give its second; p10 is our choice.
  constrained-strict: {selection: constrained, floor: p40}
  constrained-loose: {selection: constrained, floor: p10}
