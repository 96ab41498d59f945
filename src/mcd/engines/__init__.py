"""Two engines that train and sample the same networks."""
