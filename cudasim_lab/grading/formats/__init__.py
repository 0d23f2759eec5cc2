"""What other systems take: gradebooks, pages, an autograder and nbgrader's notebooks."""
