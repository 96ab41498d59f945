"""The paper's other experiments. The benchmark never imports these."""
