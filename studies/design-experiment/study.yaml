# The paper's design experiment at its full settings, with ten pairs for its five: 20 searches, 3,360 designs.
# preregistration.md, beside this file, fixes what is reported.
name: design-experiment
question: Does selecting on competence as well as reward find more competent bodies, at no cost in reward?
tasks: DownStepper-v0
seeds: 0-9
population: 24
generations: 12
recipe: baseline
ppo_steps: 600000
arms:
  reward:
  nsga2:
thresholds:
  band: 0.05
  win_share: 0.8
  noninferiority_margin: 0.05
  significance: 0.05
