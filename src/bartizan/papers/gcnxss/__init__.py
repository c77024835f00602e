"""GCNXSS: An Attack Detection Approach for Cross-Site Scripting Based on Graph Convolutional
Networks."""
