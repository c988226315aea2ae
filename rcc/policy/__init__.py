"""Task reward: Stable-Baselines3's PPO with the same bits on every processor, and the policies that it leaves."""
