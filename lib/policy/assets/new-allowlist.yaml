# What the box may reach. Edit it here, or with: airlock-proxy allow, deny, trap and remove.
