"""From source text to coloured, wrapped rows. Pure: nothing here touches the terminal."""
