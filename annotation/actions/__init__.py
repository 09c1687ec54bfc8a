"""Every write, as a plain function that pages, the API, commands and jobs all call."""
